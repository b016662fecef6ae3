/** Starting git costs more than most of its answers, so they are asked for together where possible, and kept. */
export class Batched<Answer> {
  readonly #answers = new Map<string, Answer | undefined>();
  readonly #ask: (questions: string[]) => Answer[];

  constructor(ask: (questions: string[]) => Answer[]) {
    this.#ask = ask;
  }

  load(questions: Iterable<string>): void {
    const open = [...new Set(questions)].filter((question) => !this.#answers.has(question));
    if (open.length === 0) return;
    const answers = this.#ask(open);
    for (const [index, question] of open.entries()) this.#answers.set(question, answers[index]);
  }

  get(question: string): Answer | undefined {
    this.load([question]);
    return this.#answers.get(question);
  }
}
