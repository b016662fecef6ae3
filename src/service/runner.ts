// Whoever serves the operations has its own tasks, and says its own things of an answer in a head.

/** A head, and the answer's text. From a worker the text is in chunks. */
export type Finished<Head, Body = string | Uint8Array[]> = Head & { body: Body };

/** Where tasks are worked out. */
export interface Runner<Task, Head> {
  /** Takes a place in the queue for a large body, before it is read. Returns what gives the place back. */
  admit: () => () => void;
  /** `watchClient` gives a signal that aborts once the answer is sent, or its client has gone. */
  run: (task: Task, watchClient: () => AbortSignal) => Promise<Finished<Head>>;
}

/** Works out a task. The text is made a part at a time, as it is read. */
export type Work<Task, Head> = (task: Task) => MaybePromise<Finished<Head, Iterable<string>>>;

export type MaybePromise<T> = T | Promise<T>;

/** A body above this goes to a worker. Below it, a request takes a few milliseconds. */
export const LARGE_BODY = 64 * 1024;

export const joined = <Head>(made: Finished<Head, Iterable<string>>): Finished<Head, string> => ({
  ...made,
  body: [...made.body].join(""),
});

export const inThisThread = <Task, Head>(work: Work<Task, Head>): Runner<Task, Head> => ({
  admit: () => () => {},
  run: async (task) => joined<Head>(await work(task)),
});
