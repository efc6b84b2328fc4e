// Python draws everything. This passes on keys and clicks, one at a time, for the case on screen.
function render({ model, el }) {
  const root = document.createElement("div");
  root.className = `${model.get("root_classes")} ek-tiebreak`;
  root.tabIndex = 0;
  root.setAttribute("role", "group");
  root.setAttribute("aria-label", "Tiebreak");
  el.append(root);
  let waiting = false;

  function draw() {
    const hadFocus = root.contains(document.activeElement);
    root.innerHTML = model.get("html");
    if (hadFocus) (root.querySelector("input[data-first]") ?? root).focus({ preventScroll: true });
  }

  function send(action, value) {
    if (waiting) return;
    waiting = true;
    root.setAttribute("aria-busy", "true");
    model.send({ do: action, case: root.querySelector("[data-case]")?.dataset.case ?? "", value });
  }

  function done() {
    waiting = false;
    root.removeAttribute("aria-busy");
  }

  root.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-do]");
    // The second click of a double click would land on the next case.
    if (button && event.detail < 2) send(button.dataset.do, button.dataset.value);
  });

  root.addEventListener("keydown", (event) => {
    const forNotebook = event.ctrlKey || event.metaKey || event.altKey || event.key === "Escape";
    if (forNotebook) return;
    event.stopPropagation();
    if (event.target.matches("input")) {
      if (event.key === "Enter" && !event.repeat && event.target.value.trim()) send("answer", event.target.value);
      return;
    }
    // By place on the keyboard, so that any layout works.
    const key = event.code.replace(/^(Digit|Numpad|Key)/, "");
    const target = root.querySelector(`[data-key="${CSS.escape(key)}"]`);
    if (!target || event.repeat) return;
    event.preventDefault();
    target.matches("input") ? target.focus() : target.click();
  });

  // JupyterLab looks for this attribute before any handler here runs.
  function shield(event) {
    if (!root.contains(event.target)) return;
    root.toggleAttribute("data-lm-suppress-shortcuts", !(event.ctrlKey || event.metaKey || event.key === "Escape"));
  }

  window.addEventListener("keydown", shield, true);
  model.on("change:html", draw);
  model.on("msg:custom", done);
  draw();
  return () => window.removeEventListener("keydown", shield, true);
}

export default { render };
