// What the frame needs of the browser. `pages` has each page's address below the app's own.
(pages) => {
  if (document.documentElement.dataset.frame) return; // Streamlit may run this again
  document.documentElement.dataset.frame = "ready";

  // The address follows every change. Back should leave the page, not step through those.
  const push = history.pushState.bind(history);
  history.pushState = (state, unused, url) =>
    new URL(url ?? "", location.href).pathname === location.pathname
      ? history.replaceState(state, unused, url)
      : push(state, unused, url);

  // Streamlit stores the chosen theme for the page on which the tab was opened, and for no other.
  const root = location.pathname.replace(new RegExp(`/?(${pages.join("|")})/?$`), "/");
  const setItem = Storage.prototype.setItem;
  Storage.prototype.setItem = function (key, value) {
    setItem.call(this, key, value);
    const version = /^stActiveTheme-.*(-v\d+)$/.exec(key)?.[1];
    if (!version) return;
    for (const page of pages) setItem.call(this, `stActiveTheme-${root}${page}${version}`, value);
  };

  // A closed note is hidden by a rule, since the next run draws it again.
  const closed = new CSSStyleSheet();
  document.adoptedStyleSheets.push(closed);
  const closeNote = (name) =>
    closed.insertRule(`.stElementContainer:has([data-closes="${name}"]) { display: none }`);

  // Streamlit puts a menu at the end of the page, and leaves the keyboard's focus behind.
  let opener = null;
  const focusMenu = (tries) => {
    const menu = [...document.querySelectorAll('[data-testid="stPopoverBody"]')].at(-1);
    if (menu && opener.ariaExpanded === "true" && !menu.contains(document.activeElement)) {
      menu.tabIndex = -1;
      menu.focus({ preventScroll: true });
    }
    if (tries && document.activeElement === opener) setTimeout(focusMenu, 50, tries - 1);
  };
  document.addEventListener("keyup", (event) => {
    if (event.key === "Escape" && document.activeElement === document.body) opener?.focus();
  });

  // The view goes on without the server, so Streamlit's dialog about that must not cover it.
  new MutationObserver(() => {
    if (document.querySelector('[data-test-connection-state="CONNECTED"]')) return;
    if (!document.querySelector(".view")) return;
    setTimeout(() => {
      const close = document.querySelector('[role="dialog"] button[aria-label="Close"]');
      if (close instanceof HTMLElement) close.click();
    });
  }).observe(document.body, { childList: true });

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
      // Such a button opens another view, whose answer is at the top.
      if (event.target.closest('[class*="st-key-to-top"] button')) {
        document.querySelector('[data-testid="stMain"]')?.scrollTo(0, 0);
      }
      const name = event.target.closest("[data-closes]")?.dataset.closes;
      if (name) closeNote(name);
      if (event.target.closest('[data-testid="stPopoverButton"][aria-expanded="false"]')) {
        opener = event.target.closest("button");
        setTimeout(focusMenu, 0, 40);
      }
      const button = event.target.closest("button.copy");
      if (button && event.detail < 2) copy(button);
    },
    true,
  );
}
