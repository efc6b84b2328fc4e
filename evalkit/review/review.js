// What the review adds to pane.js: the list, the slices, and keeping cases.

class Review extends Pane {
  static keys = {
    ...Pane.keys,
    pagedown: ["page", 1], pageup: ["page", -1], "]": ["slice", 1], "[": ["slice", -1],
    l: ["like"], c: ["edit", "keep"],
  };
  static editors = {
    ...Pane.editors,
    keep: {
      command: "keep",
      title: "Keep this case",
      hint: "Give the right answer if you know it.",
      about: "In the file",
      rows: 2,
      asks: true,
      blank: true,
    },
    keep_listed: {
      command: "keep_listed",
      title: "Keep every case in the list",
      hint: "If one expected answer holds for them all, give it. Otherwise leave this blank.",
      about: "In the file",
      asks: true,
      blank: true,
    },
    rubric: {
      command: "save_rubric",
      title: "A rubric to try",
      hint: "Say what passes. It can use any {{ column }}.",
      about: "Its name",
      rows: 4,
    },
    rename: {
      command: "rename_tag",
      title: "Rename the tag",
      hint: "For everyone who used it. Another tag's name merges the two.",
      about: "",
      asks: true,
    },
  };
  static waits = {
    ...Pane.waits,
    try_rubrics: "Asking the judge. The keys are paused until it is done.",
    like: "Finding the nearest cases. The first time, this downloads a small model. The keys are paused until it is done.",
  };

  local() {
    return {
      ...super.local(),
      edit: (kind) => this.openEditor(kind, null, this.model.get("screen").keep_in),
      rename: (tag) => this.openEditor("rename", tag, tag),
      write_rubric: ([name, text]) => this.openEditor("rubric", text, name),
      copy: () => {
        this.part("draft textarea").select();
        document.execCommand("copy"); // The clipboard API is refused on a server reached over plain http.
      },
    };
  }
}

export default mount(Review);
