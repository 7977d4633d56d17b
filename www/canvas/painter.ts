import type { Viewport } from './Canvas';

const INKS = ['text', 'muted', 'line', 'surface', 'raised', 'accent', 'warning', 'danger', 'font'] as const;
type Inks = Record<(typeof INKS)[number], string>;

const inksByTheme = new Map<boolean, Inks>();
const characterWidths = new Map<string, number>();

function readInks(dark: boolean): Inks {
  let inks = inksByTheme.get(dark);
  if (!inks) {
    const style = getComputedStyle(document.documentElement);
    inks = Object.fromEntries(INKS.map((name) => [name, style.getPropertyValue(`--${name}`)])) as Inks;
    inksByTheme.set(dark, inks);
  }
  return inks;
}

/** Draws in CSS pixels, with every edge on a device pixel. */
export class Painter {
  readonly context: CanvasRenderingContext2D;
  /** The style sheet's colours. */
  readonly inks: Inks;
  #color?: string | CanvasPattern;

  constructor(
    canvas: HTMLCanvasElement,
    readonly viewport: Viewport,
    readonly ratio: number,
    dark: boolean,
  ) {
    this.inks = readInks(dark);
    this.context = canvas.getContext('2d')!;
    this.context.reset();
    this.context.setTransform(ratio, 0, 0, ratio, 0, -Math.round(viewport.top * ratio));
    this.context.font = `11.5px ${this.inks.font}`;
    this.context.textBaseline = 'middle';
    // No ligatures or kerning, so that names look as they are spelt and `measure` is right.
    this.context.textRendering = 'optimizeSpeed';
  }

  #snap(position: number): number {
    return Math.round(position * this.ratio) / this.ratio;
  }

  /** Setting a colour parses it, which takes longer than filling a small box. */
  #use(color: string | CanvasPattern): void {
    if (color !== this.#color) this.context.fillStyle = this.#color = color;
  }

  sees(top: number, height: number): boolean {
    return top + height > this.viewport.top && top < this.viewport.top + this.viewport.height;
  }

  /** Never thinner than a device pixel. */
  fill(color: string | CanvasPattern, x: number, y: number, width: number, height: number): void {
    const left = this.#snap(x);
    const top = this.#snap(y);
    const least = 1 / this.ratio;
    this.#use(color);
    this.context.fillRect(
      left,
      top,
      Math.max(this.#snap(x + width) - left, least),
      Math.max(this.#snap(y + height) - top, least),
    );
  }

  /** A border inside the rectangle. */
  outline(color: string, thickness: number, x: number, y: number, width: number, height: number): void {
    const side = Math.min(thickness, width);
    this.fill(color, x, y, width, thickness);
    this.fill(color, x, y + height - thickness, width, thickness);
    this.fill(color, x, y, side, height);
    this.fill(color, x + width - side, y, side, height);
  }

  /** Fades or tints what is already there. */
  veil(color: string, opacity: number, x: number, y: number, width: number, height: number): void {
    this.context.globalAlpha = opacity;
    this.fill(color, x, y, width, height);
    this.context.globalAlpha = 1;
  }

  /** Diagonal stripes, which mark a thing without relying on colour. */
  stripes(color: string): CanvasPattern {
    const size = Math.round(6 * this.ratio);
    const tile = new OffscreenCanvas(size, size).getContext('2d')!;
    tile.fillStyle = color;
    for (let x = 0; x < size; x++) {
      for (let step = 0; step < size / 3; step++) tile.fillRect(x, (2 * size - x + step) % size, 1, 1);
    }
    const pattern = this.context.createPattern(tile.canvas, 'repeat')!;
    pattern.setTransform(new DOMMatrix().scale(1 / this.ratio));
    return pattern;
  }

  /** Adds up cached character widths, because measuring each label anew would take most of a frame. */
  measure(text: string): number {
    let width = 0;
    for (const character of text) {
      if (!characterWidths.has(character)) characterWidths.set(character, this.context.measureText(character).width);
      width += characterWidths.get(character)!;
    }
    return width;
  }

  /** Writes the first of the wordings that fits, or else the start of the last. */
  text(color: string, wordings: string[], x: number, middle: number, room = Infinity): void {
    let text = wordings.find((wording) => wording.length * 3 < room && this.measure(wording) <= room);
    if (text === undefined) {
      text = '';
      let left = room - this.measure('…');
      for (const character of wordings.at(-1) ?? '') {
        if ((left -= this.measure(character)) < 0) break;
        text += character;
      }
      if (text.length < 2) return;
      text += '…';
    }
    this.#use(color);
    this.context.fillText(text, this.#snap(x), this.#snap(middle + 0.5));
  }
}

/** Loads the font and measures its letters ahead of the first view. */
export function warmUpPainter(dark: boolean): void {
  const painter = new Painter(document.createElement('canvas'), { width: 0, height: 0, top: 0 }, 1, dark);
  const printable = String.fromCharCode(...Array.from({ length: 95 }, (_, at) => 32 + at));
  painter.text('oklch(0.5 0.1 0)', [`${printable}…`], 0, 0);
}
