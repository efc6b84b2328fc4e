// Keys pressed on a dropdown or a button would otherwise be JupyterLab's shortcuts, and cut or change the form's cell.

function keepKeysInForms(event) {
  const isCommand = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
  // On the control itself, since a shortcut that matches it is found before any ancestor is looked at.
  if (event.target.closest?.(".ek-form")) event.target.toggleAttribute("data-lm-suppress-shortcuts", !isCommand);
}

function render() {
  const listening = new AbortController();
  window.addEventListener("keydown", keepKeysInForms, { capture: true, signal: listening.signal });
  return () => listening.abort();
}

export default { render };
