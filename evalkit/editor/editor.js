// The grid of cases. Python holds the rows; this shows one page of them and reports what the user does.

const LAYOUT = `
<div class="ek-panel ek-editor">
  <div class="ek-bar">
    <input class="ek-input ek-file" data-part="file" aria-label="File name" spellcheck="false">
    <button class="ek-button ek-primary" data-do="save" title="Ctrl+S">Save</button>
    <span class="ek-muted" data-part="state" role="status"></span>
    <span class="ek-gap"></span>
    <button class="ek-button" data-do="undo">Undo</button>
    <button class="ek-button" data-do="redo">Redo</button>
    <button class="ek-button" data-do="reload" title="Drop unsaved changes and read the file again">Reload</button>
  </div>
  <div class="ek-bar">
    <button class="ek-button" data-do="add_row">Add row</button>
    <button class="ek-button" data-do="open_paste">Paste rows</button>
    <button class="ek-button" data-do="choose_file">Upload</button>
    <input type="file" data-part="upload" aria-label="File to upload" hidden>
    <input class="ek-input ek-word" data-part="column" data-enter="add_column" aria-label="New column" placeholder="New column">
    <button class="ek-button" data-do="add_column">Add column</button>
    <span class="ek-gap"></span>
    <input class="ek-input ek-word" data-part="find" type="search" aria-label="Find" placeholder="Find">
  </div>
  <div class="ek-paste" data-part="paste" hidden>
    <textarea class="ek-input" data-part="pasted" aria-label="Pasted cells"
      placeholder="Copy cells in your spreadsheet, with or without their headers, and paste them here."></textarea>
    <div class="ek-bar"><button class="ek-button ek-primary" data-do="paste">Add these rows</button></div>
  </div>
  <div data-part="message" role="alert" hidden></div>
  <div class="ek-sheet">
    <table><thead></thead><tbody></tbody></table>
    <p class="ek-nothing" data-part="nothing"></p>
  </div>
  <div class="ek-bar">
    <button class="ek-button" data-do="duplicate" data-needs-rows>Duplicate</button>
    <button class="ek-button" data-do="delete" data-needs-rows>Delete</button>
    <input class="ek-input ek-word" data-part="tag" data-enter="tag" aria-label="Tag to add" placeholder="Tag">
    <button class="ek-button" data-do="tag" data-needs-rows>Add tag</button>
    <span class="ek-muted" data-part="chosen"></span>
    <span class="ek-gap"></span>
    <span class="ek-muted" data-part="extent"></span>
    <button class="ek-button" data-do="previous" aria-label="Previous page">‹</button>
    <button class="ek-button" data-do="next" aria-label="Next page">›</button>
  </div>
</div>`;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

class Editor {
  constructor(model, root) {
    this.model = model;
    this.root = root;
    this.chosen = new Set();
    this.body = root.querySelector("tbody");
    // Python's answer to an earlier action must not put old text back into a cell that has been typed in since.
    this.sent = this.view.seen;
    for (const type of ["click", "change", "input", "keydown", "paste", "focusout"]) {
      root.addEventListener(type, (event) => this[`on_${type}`](event));
    }
  }

  get view() { return this.model.get("view"); }
  part(name) { return this.root.querySelector(`[data-part="${name}"]`); }
  button(name) { return this.root.querySelector(`[data-do="${name}"]`); }
  cell(row, column) { return this.body.rows[row]?.querySelectorAll("textarea")[column]; }

  send(action, details = {}, buffers = []) {
    this.sent = Math.max(this.sent, this.view.seen) + 1;
    this.model.send({ action, number: this.sent, ...details }, undefined, buffers);
  }

  take(name) {
    const text = this.part(name).value;
    this.part(name).value = "";
    return text;
  }

  commit(cell) {
    if (cell.value === cell.known) return;
    cell.known = cell.value;
    this.send("set_cell", { key: cell.closest("tr").key, header: cell.header, text: cell.value });
  }

  // The row is made here at once, so that someone who types on does not have to wait for Python.
  addRow() {
    const key = Math.max(Date.now(), (this.lastKey ?? 0) + 1);
    this.lastKey = key;
    this.body.append(this.makeRow(key, this.view.headers));
    this.body.lastChild.querySelector("textarea").focus();
    this.send("add_row", { key });
  }

  // Reading the file again gives the rows new keys, so nothing may be changed until Python has answered.
  lock(locked) {
    this.locked = locked;
    this.body.querySelectorAll("textarea").forEach((cell) => (cell.readOnly = locked));
  }

  act(name) {
    if (this.locked) return;
    if (name === "add_row") return this.addRow();
    if (name === "choose_file") return this.part("upload").click();
    if (name === "open_paste") {
      this.part("paste").hidden = !this.part("paste").hidden;
      return this.part("pasted").focus();
    }
    if (name === "reload" && this.view.unsaved && !confirm("Drop your unsaved changes?")) return;
    const keys = [...this.chosen];
    const details = {
      save: () => ({ name: this.part("file").value }),
      add_column: () => ({ name: this.take("column") }),
      paste: () => ({ text: this.part("pasted").value }),
      tag: () => ({ keys, text: this.take("tag") }),
      duplicate: () => ({ keys }),
      delete: () => ({ keys }),
    };
    if (name === "save" || name === "reload") {
      this.chosen.clear();
      this.lock(true);
      this.part("state").textContent = "Waiting for the kernel…";
    }
    this.send(name, details[name]?.());
  }

  on_click({ target }) {
    if (target.dataset.do) this.act(target.dataset.do);
    else if (target.tagName === "TD") target.firstChild.focus();
  }

  async on_change({ target }) {
    if (target.type === "checkbox") {
      const keys = target.closest("thead") ? this.view.rows.map((row) => row.key) : [target.closest("tr").key];
      keys.forEach((key) => (target.checked ? this.chosen.add(key) : this.chosen.delete(key)));
      this.showChosen();
    } else if (target.type === "file" && target.files.length) {
      const [file] = target.files;
      if (file.size > this.view.largest_upload) this.say(this.view.too_large, true);
      else this.send("upload", { name: file.name }, [await file.arrayBuffer()]);
      target.value = "";
    }
  }

  on_input({ target }) {
    if (target === this.part("find")) this.send("find", { text: target.value });
    else if (target.header) {
      this.showState(true);
      this.button("undo").disabled = false;
    }
  }

  on_focusout({ target }) {
    if (target.header && target.isConnected) this.commit(target);
  }

  on_keydown(event) {
    const { target, key } = event;
    event.stopPropagation();
    if (event.isComposing) return;
    const command = event.ctrlKey || event.metaKey;
    const untouched = target.header ? target.value === target.known : !("selectionStart" in target);
    if (command && key === "s") {
      if (target.header) this.commit(target);
      this.act("save");
    } else if (command && key.toLowerCase() === "z" && untouched) this.act(event.shiftKey ? "redo" : "undo");
    else if (key === "Enter" && target.dataset.enter) this.act(target.dataset.enter);
    else if (!target.header || !this.moveFrom(target, event)) return;
    event.preventDefault();
  }

  moveFrom(cell, { key, shiftKey, altKey }) {
    const row = cell.closest("tr").sectionRowIndex;
    const column = this.view.headers.indexOf(cell.header);
    if (key === "Escape") {
      cell.value = cell.known;
      this.showState(this.view.unsaved);
    } else if (key === "Enter" && (shiftKey || altKey)) cell.setRangeText("\n", cell.selectionStart, cell.selectionEnd, "end");
    else if (key === "Enter") {
      this.commit(cell);
      if (this.cell(row + 1, column)) this.cell(row + 1, column).focus();
      else this.act(this.view.has_next ? "next" : "add_row");
    } else if (key === "ArrowDown" && cell.selectionStart === cell.value.length) this.cell(row + 1, column)?.focus();
    else if (key === "ArrowUp" && cell.selectionEnd === 0) this.cell(row - 1, column)?.focus();
    else return false;
    return true;
  }

  on_paste(event) {
    const text = event.clipboardData.getData("text/plain");
    // Several lines without a tab may be one message, unless a spreadsheet says that they are cells.
    const cells = text.includes("\t") || (/\n./.test(text) && event.clipboardData.getData("text/html").includes("<table"));
    if (!event.target.header || !cells || this.locked) return;
    event.preventDefault();
    this.commit(event.target);
    this.send("paste", { text, key: event.target.closest("tr").key, header: event.target.header });
  }

  say(text, isProblem) {
    Object.assign(this.part("message"), { textContent: text, hidden: !text, className: isProblem ? "ek-problem" : "ek-callout" });
  }

  showState(unsaved) {
    this.part("state").textContent = unsaved ? "Unsaved changes" : this.view.on_disk ? "Saved" : "";
    this.part("state").classList.toggle("ek-unsaved", unsaved);
  }

  showChosen() {
    for (const row of this.body.rows) row.querySelector("input").checked = this.chosen.has(row.key);
    this.root.querySelector("thead input").checked = this.chosen.size > 0 && this.chosen.size === this.body.rows.length;
    this.root.querySelectorAll("[data-needs-rows]").forEach((button) => (button.disabled = !this.chosen.size));
    this.part("chosen").textContent = this.chosen.size ? `${this.chosen.size} selected` : "";
  }

  show() {
    const view = this.view;
    if (view.seen < this.sent) {
      if (view.problem) this.say(view.problem, true);
      return;
    }
    const { header } = document.activeElement;
    const row = this.body.contains(document.activeElement) ? document.activeElement.closest("tr").sectionRowIndex : -1;
    if (view.file !== this.file) this.part("file").value = this.file = view.file;
    this.showHeaders(view);
    this.showRows(view);
    this.chosen = new Set(view.rows.map((row) => row.key).filter((key) => this.chosen.has(key)));
    this.showChosen();
    this.showState(view.unsaved);
    this.say(view.problem || view.message, Boolean(view.problem));
    if (view.done === "paste") {
      this.take("pasted");
      this.part("paste").hidden = true;
    }
    const enabled = { undo: view.can_undo, redo: view.can_redo, reload: view.on_disk, previous: view.has_previous, next: view.has_next };
    for (const [name, on] of Object.entries(enabled)) this.button(name).disabled = !on;
    for (const name of ["previous", "next"]) this.button(name).hidden = !view.has_previous && !view.has_next;
    Object.assign(this.part("nothing"), { textContent: view.nothing, hidden: view.rows.length > 0 });
    this.part("extent").textContent = view.extent;
    this.lock(false);
    // Were the focus lost with a row that is gone, the next keys would be JupyterLab's shortcuts.
    if (row >= 0 && !this.body.contains(document.activeElement)) {
      const at = view.done === "next" ? 0 : Math.min(row, view.rows.length - 1);
      (this.cell(at, view.headers.indexOf(header)) ?? this.button("add_row")).focus();
    }
  }

  showHeaders({ headers, widths, rows }) {
    if (JSON.stringify(headers) !== this.headers) {
      this.headers = JSON.stringify(headers);
      this.body.replaceChildren();
      const all = make("input", { type: "checkbox", ariaLabel: "Select all rows on this page" });
      const cells = headers.map((header) => make("th", { scope: "col", title: header }, header));
      this.root.querySelector("thead").replaceChildren(make("tr", {}, make("th", {}, make("label", {}, all)), ...cells));
    }
    const gutter = 44 + 8 * String(rows.at(-1)?.number ?? 0).length;
    const total = widths.reduce((sum, width) => sum + width);
    const shares = [`${gutter}px`, ...widths.map((width) => `${(100 * width) / total}%`)];
    this.root.querySelectorAll("thead th").forEach((cell, at) => (cell.style.width = shares[at]));
    this.root.querySelector("table").style.width = `${gutter + total}px`;
  }

  // Rows are updated in place, so that the cell being typed in keeps its text and its caret.
  showRows({ rows, headers }) {
    const wanted = new Set(rows.map((row) => row.key));
    for (const line of [...this.body.rows]) if (!wanted.has(line.key)) line.remove();
    const lines = new Map([...this.body.rows].map((line) => [line.key, line]));
    rows.forEach(({ key, number, cells }, at) => {
      const line = lines.get(key) ?? this.makeRow(key, headers);
      if (this.body.rows[at] !== line) this.body.insertBefore(line, this.body.rows[at] ?? null);
      line.querySelector("span").textContent = number;
      line.querySelector("input").ariaLabel = `Select row ${number}`;
      line.querySelectorAll("textarea").forEach((cell, column) => {
        cell.ariaLabel = `${cell.header}, row ${number}`;
        const text = cells[column].replace(/\r\n?/g, "\n"); // As a textarea holds it.
        if (cell.value === cell.known && cell.value !== text) cell.value = text;
        cell.known = text;
      });
    });
  }

  makeRow(key, headers) {
    const tick = make("th", { scope: "row" }, make("label", {}, make("input", { type: "checkbox" }), make("span")));
    const cells = headers.map((header) => make("td", {}, make("textarea", { header, known: "", rows: 1, dir: "auto", spellcheck: false })));
    return make("tr", { key }, tick, ...cells);
  }
}

function render({ model, el }) {
  el.className += ` ${model.get("root_classes")}`;
  el.dataset.lmSuppressShortcuts = "true";
  el.innerHTML = LAYOUT;
  const editor = new Editor(model, el);
  const show = () => editor.show();
  model.on("change:view", show);
  show();
  return () => model.off("change:view", show);
}

export default { render };
