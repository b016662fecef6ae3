// A careless author of YAML, and a careless editor of values. Each draws from a list of random numbers.

const TEXTS = [
  ...["a", "b c", "", " x", "no", "On", "~", "null", "1:30", "0o17", "1_000", "e5", "2026-01-01", "<<", "=", "- a"],
  ...["a: b", "a #b", "a:", "a,b", "[", "*a", "&a", "!t", "%", "'", '"', "\\", "é", "😀", "\u0085", "\u2028", "\ufeff"],
  ...["\u{E0041}", "\0", "a\tb", "one\ntwo", "one\n\n# two\n", " one\ntwo", "one\n\n", "one\r\ntwo", "---\n...\n"],
];
const KEYS = ["a", "b", "c", "d", "7", "no", "<<", "__proto__", "a b: c", "k".repeat(1100)];
const SCALARS = ["x", "two words", "'it''s # text'", '"a\\nb"', "1", "1.0", "0x1F", "true", "~", "!!str 1"];

export class Dice {
  #rolls;
  #at = 0;

  constructor(rolls) {
    this.#rolls = rolls;
  }

  /** Zero once the numbers run out, which always picks the simplest thing. */
  below(count) {
    return (this.#rolls[this.#at++] ?? 0) % count;
  }

  oneIn(count) {
    return this.below(count) === count - 1;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  some(most, make) {
    return Array.from({ length: this.below(most + 1) }, (_, index) => make(index));
  }
}

export function anyValue(dice, depth = 2) {
  const kind = dice.below(depth > 0 ? 5 : 3);
  if (kind < 2) return dice.pick(TEXTS);
  if (kind === 2) return dice.pick([0, -1.5, 1e21, 1e-7, true, null]);
  if (kind === 3) return dice.some(3, () => anyValue(dice, depth - 1));
  return Object.fromEntries(dice.some(3, () => [dice.pick(KEYS), anyValue(dice, depth - 1)]));
}

/** A copy with members changed, dropped and added here and there. */
export function edited(dice, value) {
  if (typeof value !== "object" || value === null) return value;
  const members = Object.entries(value).flatMap(([key, member]) => {
    const extra = dice.oneIn(10) ? [[dice.pick(KEYS), anyValue(dice)]] : [];
    if (dice.oneIn(7)) return extra;
    return [...extra, [key, dice.oneIn(7) ? anyValue(dice) : edited(dice, member)]];
  });
  if (dice.oneIn(5)) members.push([dice.pick(KEYS), anyValue(dice)]);
  return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members);
}

/** A map in every style that YAML has, and its comments, which all differ. */
export function anyYaml(dice) {
  const comments = [];
  const unfinished = new Set();
  let anchors = [];
  const step = dice.pick([2, 4, 1, 3]);
  const pad = (columns) => " ".repeat(columns);
  const comment = () => comments[comments.push(`# note ${comments.length};`) - 1];
  const lineEnd = () => (dice.oneIn(3) ? `  ${comment()}\n` : "\n");
  const filler = (column) =>
    dice.oneIn(4) ? dice.pick([() => "\n", () => `${pad(dice.below(column + 6))}${comment()}\n`])() : "";
  const keys = (count) => ["a", "b", '"c"', "d", "7"].slice(dice.below(2)).slice(0, count);

  function anchored(write) {
    const name = `n${dice.below(4)}`;
    if (!dice.oneIn(3) || unfinished.has(name)) return write("");
    anchors = anchors.filter((known) => known !== name);
    unfinished.add(name);
    const text = write(` &${name}`);
    unfinished.delete(name);
    anchors.push(name);
    return text;
  }

  function flow(column, depth) {
    if (anchors.length > 0 && dice.oneIn(4)) return `*${dice.pick(anchors)}`;
    return anchored((anchor) => {
      const kind = dice.below(depth > 0 ? 3 : 1);
      if (kind === 0) return `${anchor} ${dice.pick(SCALARS)}`.trimStart();
      const isTall = dice.oneIn(3);
      const gap = () => (isTall ? lineEnd() + pad(column + step) : " ");
      const keyed = (key) => (kind === 2 || dice.oneIn(8) ? `${key}: ` : "");
      const items = keys(dice.below(4)).map((key) => gap() + keyed(key) + flow(column, depth - 1));
      const [open, close] = kind === 1 ? "[]" : "{}";
      return `${anchor} ${open}${items.join(",")}${items.length > 0 && dice.oneIn(4) ? "," : ""}${gap()}${close}`.trimStart();
    });
  }

  /** What follows a `key:` or a `-` at this column. */
  function afterMark(column, depth, isItem) {
    const kind = dice.below(depth > 0 ? 8 : 4);
    if (kind < 2) return ` ${flow(column, depth)}${lineEnd()}`;
    return anchored((anchor) => {
      if (kind === 2) return `${anchor}${dice.pick(["", ` folded\n${pad(column + step)}text`])}${lineEnd()}`;
      const inner = pad(column + step);
      if (kind === 3)
        return `${anchor} ${dice.pick(["|", ">-", "|+"])}${lineEnd()}${inner}one\n${inner}# two\n${dice.pick(["", "\n"])}`;
      const write = kind < 6 ? map : list;
      if (isItem && !anchor && !dice.oneIn(4)) return ` ${write(column + 2, depth - 1).trimStart()}`;
      const isFlush = write === list && !isItem && dice.oneIn(2);
      return anchor + lineEnd() + write(isFlush ? column : column + step, depth - 1);
    });
  }

  function map(column, depth) {
    const merge = anchors.length > 0 && dice.oneIn(3) ? `${pad(column)}<<: *${dice.pick(anchors)}${lineEnd()}` : "";
    const keyAt = (key) => (dice.oneIn(12) ? `? ${key}\n${pad(column)}:` : `${key}:`);
    const pairs = keys(1 + dice.below(4)).map(
      (key) => pad(column) + keyAt(key) + afterMark(column, depth, false) + filler(column),
    );
    return merge + pairs.join("");
  }

  function list(column, depth) {
    const item = () => `${pad(column)}-${afterMark(column, depth, true)}${filler(column)}`;
    return item() + dice.some(3, item).join("");
  }

  const text = dice.pick(["", "---\n", "%YAML 1.1\n---\n"]) + filler(0) + map(0, 3) + dice.pick(["", "", "...\n"]);
  const ended = dice.oneIn(5) ? text.slice(0, -1) : text;
  return { text: dice.oneIn(4) ? ended.replaceAll("\n", "\r\n") : ended, comments };
}
