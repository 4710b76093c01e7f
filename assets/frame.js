// What the frame needs of the browser. Streamlit may run this again, so it marks the page.
if (!document.documentElement.dataset.frame) {
  document.documentElement.dataset.frame = "ready";

  // The address follows every change. Back should leave the page, not step through those.
  const push = history.pushState.bind(history);
  history.pushState = (state, unused, url) =>
    new URL(url ?? "", location.href).pathname === location.pathname
      ? history.replaceState(state, unused, url)
      : push(state, unused, url);

  /** Unlike the clipboard's own interface, this works on a room's plain HTTP too.
   * @param {Element} button */
  const copy = (button) => {
    const code = button.closest('[data-testid="stVerticalBlock"]')?.querySelector("code");
    if (!code) return;
    getSelection()?.selectAllChildren(code);
    const label = button.textContent;
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl+C";
    setTimeout(() => (button.textContent = label), 2000);
  };

  // Plotly would take a swipe for a zoom. A tap still reaches it, as a click.
  document.addEventListener(
    "touchstart",
    (event) => {
      if (event.target instanceof Element && event.target.closest(".js-plotly-plot")) {
        event.stopPropagation();
      }
    },
    { capture: true, passive: true },
  );

  document.addEventListener(
    "click",
    (event) => {
      if (!(event.target instanceof Element)) return;
      // The second half of a double click would land on the next step's button.
      if (event.detail > 1 && event.target.closest('[class*="st-key-icon-remove"]')) {
        event.stopPropagation();
      }
      // On a phone the menu covers the page that was chosen in it.
      if (event.target.closest('[data-testid="stSidebarNavLink"]') && innerWidth < 768) {
        const close = document.querySelector('[data-testid="stSidebarCollapseButton"] button');
        if (close instanceof HTMLElement) setTimeout(() => close.click());
      }
      const button = event.target.closest("button.copy");
      if (button && event.detail < 2) copy(button);
    },
    true,
  );
}
