// The app's component: the lessons' site in a frame that takes its height and the app's theme.
// It is loaded alone, so it uses nothing of the other scripts.

/* exported mountLessons */

const APP_COLOURS = {
  "--paper": "--st-background-color",
  "--ink": "--st-text-color",
  "--accent": "--st-primary-color",
};
/** The player answers by itself. The server hears only where a hand has come to rest. */
const REST_MS = 200;

/** @param {HTMLIFrameElement} frame */
function passTheme(frame) {
  const style = getComputedStyle(frame);
  for (const [name, own] of Object.entries(APP_COLOURS)) {
    frame.contentDocument?.documentElement.style.setProperty(name, style.getPropertyValue(own));
  }
  frame.contentWindow?.dispatchEvent(new Event("theme"));
}

/** @param {HTMLIFrameElement} frame */
function followHeight(frame) {
  const body = frame.contentDocument?.body;
  if (!body) return;
  const fit = () => (frame.style.height = `${body.offsetHeight + 1}px`);
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(body);
}

/**
 * Streamlit calls this again whenever the data or the theme changes.
 * @param {object} component
 * @param {{address: string, visit: number}} component.data  a new `visit` opens the address
 * @param {HTMLElement} component.parentElement
 * @param {(name: string, value: unknown) => void} component.setStateValue
 * @param {(name: string, value: unknown) => void} component.setTriggerValue
 */
function mountLessons({ data, parentElement, setStateValue, setTriggerValue }) {
  const shown = parentElement.querySelector("iframe");
  if (shown?.dataset.app === String(data.visit)) return passTheme(shown);
  shown?.remove();
  const frame = document.createElement("iframe");
  frame.dataset.app = String(data.visit);
  frame.title = "The lessons";
  frame.src = data.address;
  frame.style.cssText = "display:block;width:100%;height:600px;border:0";
  frame.onload = () => {
    passTheme(frame);
    followHeight(frame);
  };
  const detailOf = (/** @type {Event} */ event) => /** @type {CustomEvent} */ (event).detail;
  let timer = 0;
  frame.addEventListener("place", (event) => {
    clearTimeout(timer);
    const send = () => frame.isConnected && setStateValue("place", detailOf(event));
    timer = setTimeout(send, REST_MS);
  });
  frame.addEventListener("compare", (event) => {
    clearTimeout(timer);
    setTriggerValue("compare", detailOf(event));
  });
  parentElement.append(frame);
}
