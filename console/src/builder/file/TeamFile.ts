// A team file's text, parsed so that it can be changed in one place and keep its comments.
import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  type ScalarTag,
  type Tags,
  visit,
} from "yaml";

/** The keys and positions that lead to a value. */
export type Path = (string | number)[];
export type Options = Record<string, unknown>;

const AS_PEOPLE_WRITE = { lineWidth: 100, flowCollectionPadding: false, nullStr: "" };

export const isOptions = (value: unknown): value is Options =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Where a file takes a list, it also takes a single item. */
export const asList = (value: unknown): unknown[] =>
  value === undefined || value === null ? [] : Array.isArray(value) ? value : [value];

/** Return a member's or an input's keys. In place of them, a file may have a description. */
export function writtenOut(value: unknown): Options {
  if (isOptions(value)) return value;
  if (value === "human") return { human: true };
  return value && typeof value === "string" ? { description: value } : {};
}

export class TeamFile {
  private readonly document: Document;

  constructor(text: string) {
    this.document = parseDocument(text, { stringKeys: true, merge: true, customTags: asSpelt });
    visit(this.document, {
      Scalar(_, node) {
        const { value, source } = node;
        if (typeof value === "number" && String(value) !== source) node.toJSON = () => source;
      },
    });
  }

  /** Whether it can be drawn and changed. Otherwise only its text can. */
  get isReadable() {
    try {
      return !this.document.errors.length && isOptions(this.document.toJS());
    } catch {
      return false; // an alias without its anchor
    }
  }

  toString() {
    return this.document.toString(AS_PEOPLE_WRITE);
  }

  get(path: Path): unknown {
    const step = (value: unknown, key: string | number) => {
      if (typeof key === "number") return asList(value)[key];
      return isOptions(value) && Object.hasOwn(value, key) ? value[key] : undefined;
    };
    return path.reduce(step, this.document.toJS());
  }

  options(path: Path): Options {
    const value = this.get(path);
    return isOptions(value) ? value : {};
  }

  /** Return a mapping's keys in the file's order, which an object does not keep for numbers. */
  keys(path: Path) {
    const node = this.document.getIn(path, true);
    return isMap(node) ? node.items.map(({ key }) => keyOf(key)) : Object.keys(this.options(path));
  }

  /** Set a value, or remove it if it is undefined. */
  set(path: Path, value: unknown) {
    if (value === undefined) return this.remove(path);
    this.openWayTo(path);
    this.replace(path, value);
  }

  remove(path: Path) {
    const isDescription = path.at(-1) === "description" && this.get(path.slice(0, -1));
    if (this.get(path) === undefined && !isDescription) return;
    this.openWayTo(path);
    this.keepCommentsAbove(path);
    this.document.deleteIn(path);
    const isInherited = typeof path.at(-1) === "string" && this.get(path) !== undefined;
    if (isInherited) throw new Error("That comes from an anchor.");
  }

  append(path: Path, value: unknown) {
    this.set([...path, asList(this.get(path)).length], value);
  }

  renameKey(path: Path, from: string, to: string) {
    const key = this.pairs(path).find((pair) => keyOf(pair.key) === from)?.key;
    const pair = this.pairs(path).find((each) => each.key === key);
    if (isScalar(key)) key.value = to;
    else if (pair) pair.key = to;
  }

  moveKeyToFront(path: Path, key: string) {
    this.pairs(path).sort((a, b) => Number(keyOf(b.key) === key) - Number(keyOf(a.key) === key));
  }

  /** The comment above a key may be about more than that key, as a file's first comment is. */
  private keepCommentsAbove(path: Path) {
    const parent = this.document.getIn(path.slice(0, -1), true);
    if (!isMap(parent)) return;
    const position = parent.items.findIndex(({ key }) => keyOf(key) === path.at(-1));
    const [own, next] = parent.items.slice(position).map(({ key }) => key);
    if (position < 0 || !isNode(own) || !own.commentBefore) return;
    const join = (...comments: unknown[]) => comments.filter(Boolean).join("\n");
    if (isNode(next)) next.commentBefore = join(own.commentBefore, next.commentBefore);
    else parent.comment = join(own.commentBefore, parent.comment);
  }

  private pairs(path: Path) {
    this.openWayTo([...path, ""]);
    const node = this.document.getIn(path, true);
    return isMap(node) ? node.items : [];
  }

  /** Make each value above this one a mapping or a list of its own, as its next key needs. */
  private openWayTo(path: Path) {
    for (let depth = 1; depth < path.length; depth++) {
      const above = path.slice(0, depth);
      const node = this.document.getIn(above, true);
      const needsList = typeof path[depth] === "number";
      if (!(needsList ? isSeq(node) : isMap(node))) {
        this.replace(above, needsList ? asList(this.get(above)) : writtenOut(this.get(above)));
      } else if (isCollection(node) && !node.items.length) {
        node.flow = false; // `[]` and `{}` grow into lines
      }
    }
  }

  private replace(path: Path, value: unknown) {
    const old = this.document.getIn(path, true);
    const node = this.document.createNode(value);
    if (isNode(old)) {
      node.comment = old.comment;
      node.commentBefore = old.commentBefore;
      node.spaceBefore = old.spaceBefore;
      if ("anchor" in old) Object.assign(node, { anchor: old.anchor });
    }
    if (
      isScalar(old) &&
      isScalar(node) &&
      typeof value === "string" &&
      old.type === "BLOCK_FOLDED"
    ) {
      node.type = old.type;
    }
    this.document.setIn(path, node);
  }
}

/** Write a number out as it was spelt, so that 007, 1.10 or a key `1` outlasts a change elsewhere. */
const asSpelt = (tags: Tags): Tags =>
  tags.map((tag) => {
    if (typeof tag === "string" || !/:(int|float|str)$/.test(tag.tag)) return tag;
    const { stringify } = tag as ScalarTag;
    const spelt: ScalarTag["stringify"] = (node, context, ...rest) => {
      const { source, type, value } = node;
      const isPlainKey = context.implicitKey && type === "PLAIN" && source === value;
      const kept = typeof value === "number" || isPlainKey ? source : undefined;
      return kept ?? stringify?.(node, context, ...rest) ?? String(value);
    };
    return { ...(tag as ScalarTag), stringify: spelt };
  });

/** Return the YAML in a block of code, as a model writes it or a web page shows it. */
export const withoutFence = (text: string) => text.replace(/^\s*```.*\n([\s\S]*?\n)```\s*$/, "$1");

const keyOf = (key: unknown) => String(isScalar(key) ? key.value : key);
