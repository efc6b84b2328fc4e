// The key goes to the kernel as a message, which unlike a widget's value is never saved with the notebook.

function render({ model, el }) {
  const label = `Key for ${model.get("variable")}`;
  el.classList.add("ek-key");
  el.innerHTML = `
    <div class="ek-field"><label class="widget-label"></label><input type="password" autocomplete="off"></div>
    <button class="jupyter-button" type="button">Use key</button>`;
  const input = el.querySelector("input");
  el.querySelector("label").textContent = input.ariaLabel = label;
  input.placeholder = "Paste it here";
  const send = () => {
    if (input.value.trim()) model.send({ key: input.value.trim() });
    input.value = "";
  };
  input.addEventListener("change", send);
  el.querySelector("button").addEventListener("click", send);
}

export default { render };
