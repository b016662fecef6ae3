// Whoever serves the operations has its own tasks, and says its own things of an answer in a head.

/** An answer's text. From a worker it is in chunks. */
export type AnswerBody = string | Uint8Array[];

export type Finished<Head, Body = AnswerBody> = Head & { body: Body };

export const textOfBody = (body: AnswerBody): string =>
  typeof body === "string" ? body : Buffer.concat(body).toString();

/** Where tasks are worked out. */
export interface Runner<Task, Head> {
  /** Takes a place in the queue for a large body, before it is read. Returns what gives the place back. */
  admit: () => () => void;
  /** Counts bytes as held until the client has read its answer, or throws if there is no room for them. */
  reserve: (bytes: number, watchClient: () => AbortSignal) => void;
  /** `watchClient` gives a signal that aborts once the answer is sent, or its client has gone. */
  run: (task: Task, watchClient: () => AbortSignal) => Promise<Finished<Head>>;
}

/** Works out a task. The text is made a part at a time, as it is read. */
export type Work<Task, Head> = (task: Task) => MaybePromise<Finished<Head, Iterable<string>>>;

export type MaybePromise<T> = T | Promise<T>;

export interface Sized {
  body: Uint8Array;
  /** Text from the store, which the task reads as well. */
  stored?: Record<string, string | undefined>;
}

export const bytesOf = ({ body, stored = {} }: Sized): number =>
  Object.values(stored).reduce((sum, text) => sum + (text?.length ?? 0), body.length);

/** A body above this goes to a worker. Below it, a request takes a few milliseconds. */
export const LARGE_BODY = 64 * 1024;

/** Runs a task that text from the store may have made large. A large body has its place in the queue already. */
export function runWithStored<Task extends Sized, Head>(
  runner: Runner<Task, Head>,
  task: Task,
  watchClient: () => AbortSignal,
): Promise<Finished<Head>> {
  const needsPlace = task.body.length <= LARGE_BODY && bytesOf(task) > LARGE_BODY;
  const leave = needsPlace ? runner.admit() : undefined;
  return runner.run(task, watchClient).finally(leave);
}

export const joined = <Head>(made: Finished<Head, Iterable<string>>): Finished<Head, string> => ({
  ...made,
  body: [...made.body].join(""),
});

export const inThisThread = <Task, Head>(work: Work<Task, Head>): Runner<Task, Head> => ({
  admit: () => () => {},
  reserve: () => {},
  run: async (task) => joined<Head>(await work(task)),
});
