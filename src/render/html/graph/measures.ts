const CHARACTER_WIDTH = 7.6;

export interface Point {
  x: number;
  y: number;
}

export const round = (value: number): number => Math.round(value * 10) / 10;

/** Wide scripts take about two columns. */
export const widthOf = (text: string): number =>
  [...text].reduce((sum, char) => sum + (char >= "\u2e80" ? 2 : 1), 0) * CHARACTER_WIDTH;

/** The classes by which the style sheet picks out the parts of a chosen finding. */
export const picks = (findings: number[]): string => findings.map((index) => ` f${index}`).join("");
