// What the scripts in this folder may use of those in the folder above, which have no types of their own.

type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | false | null | undefined | ((event: never) => unknown)>;

/** `x` and `y` are positions in `names`. A figure that is undefined is null. */
interface Pair {
  row: number;
  x: number;
  y: number;
  gcor: number | null;
  pred: number | null;
  explained: number | null;
  via: number | null;
  remains: number | null;
  k: number;
  n: number;
  flags: string[];
}

interface PairInTime {
  /** Each view's name, adjusted gCor, rank correlation and p. */
  views: [string, number | null, number | null, number][];
  /** The scores at each lag, from y leading to x leading. */
  values: (number | null)[];
  changes: (number | null)[];
  lag: number | null;
}

/** What payload.py wrote. */
interface Payload {
  title: string;
  rows: number;
  flags: string[];
  target: { column: number } | null;
  families: { texts: string[]; pairs: [number, number][] } | null;
  overTime: {
    pairs: Record<string, PairInTime>;
    series: Record<number, (number | null)[]>;
    ends: string[];
    isRecent: boolean;
  };
}

// data.js
declare const data: Payload;
declare const names: string[];
declare const positionOf: Map<string, number>;
declare function pairOf(x: number, y: number): Pair;
declare function isReal(row: number): boolean;
declare function range(count: number, start?: number): number[];
declare function sum(numbers: number[]): number;
declare function clamp(value: number, least: number, most: number): number;

// dom.js
declare function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes?: Attributes,
  ...children: Child[]
): HTMLElementTagNameMap[Tag];
declare function shape(tag: string, attributes?: Attributes, ...children: Child[]): SVGElement;
declare function refill<Holder extends Element>(node: Holder, ...children: Child[]): Holder;
declare function fitted(draw: (width: number) => Child, printScale?: number): HTMLElement;

// words.js and names.js
declare function whole(count: number): string;
declare function counted(count: number, noun: string): string;
declare function score(value: number | null): string;
declare function percent(share: number | null): string;
declare function widthOf(text: string): number;

// parts.js
declare function hint(...text: Child[]): HTMLElement;
declare function panel(...content: Child[]): HTMLElement;
declare function card(title: Child, ...content: Child[]): HTMLElement;
declare function section(id: string, short: string | null, title: Child, ...content: Child[]): HTMLElement;
declare function barLine(label: Child, share: number | null): HTMLElement;
declare function scoreHeading(name: string): HTMLElement;
declare function folded(title: Child, ...content: Child[]): HTMLElement;
declare function tags(flags: string[]): Child;
declare function columnLink(name: string): HTMLElement;
declare function pairLink(x: number, y: number, text?: Child): HTMLElement;
declare function growingList<Item>(items: Item[], draw: (item: Item) => HTMLElement, first: number, attributes?: Attributes): Child;

// layout.js and network.js
declare const NODE_HEIGHT: number;
declare function connectedParts(links: Link[]): Link[][];
