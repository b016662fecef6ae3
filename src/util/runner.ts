// How costly work is handed off. A task is plain data, so it can be done in this thread or on a worker. Its answer is a
// text, and a head with whatever else the caller wants to know.

/** An answer's text. From a worker it is in chunks. */
export type AnswerBody = string | Uint8Array[];

export type Finished<Head, Body = AnswerBody> = Head & { body: Body };

export const textOfBody = (body: AnswerBody): string =>
  typeof body === "string" ? body : Buffer.concat(body).toString();

/** Whom a task is for. */
export interface Client {
  /** Gives a signal that aborts once the answer is sent, or the client has gone. */
  ended: () => AbortSignal;
  /** Whose share of the queue it takes. Absent where the service cannot tell its callers apart. */
  name?: string;
  /** It has taken a place in the queue, which does for all of its tasks. */
  hasPlace?: boolean;
  /** Its tasks skip the queue, and are never refused for want of room. Only for work that no agent can pile up. */
  isUrgent?: boolean;
}

/** Where tasks are worked out. */
export interface Runner<Task, Head> {
  /** Takes a place in the queue for a large body, before it is read. Returns what gives the place back. */
  admit: (client: Client) => () => void;
  /** Counts bytes as held until the client has read its answer, or throws if there is no room for them. */
  reserve: (bytes: number, client: Client) => void;
  run: (task: Task, client: Client) => Promise<Finished<Head>>;
}

/** Works out a task. The text is made a part at a time, as it is read. */
export type Work<Task, Head> = (task: Task) => MaybePromise<Finished<Head, Iterable<string>>>;

type MaybePromise<T> = T | Promise<T>;

export interface Sized {
  body: Uint8Array;
  /** Text from the store, which the task reads as well. */
  stored?: Record<string, string | undefined>;
}

export const bytesOf = ({ body, stored = {} }: Sized): number =>
  Object.values(stored).reduce((sum, text) => sum + (text?.length ?? 0), body.length);

/** A body above this goes to a worker. Below it, a request takes a few milliseconds. */
export const LARGE_BODY = 64 * 1024;

export const joined = <Head>(made: Finished<Head, Iterable<string>>): Finished<Head, string> => ({
  ...made,
  body: [...made.body].join(""),
});

export const inThisThread = <Task, Head>(work: Work<Task, Head>): Runner<Task, Head> => ({
  admit: () => () => {},
  reserve: () => {},
  run: async (task) => joined<Head>(await work(task)),
});
