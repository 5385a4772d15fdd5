// A destination that stores nothing has its pipeline's state kept in Tailrace's own state store, as JSON texts by name.
// A pipeline's process has no connection to that store, so it asks its runner.

/** JSON by name. In a request, a null removes the entry. */
export type StateEntry = [name: string, json: string | null];

export type StateRequest =
  /** Takes the state over from every earlier process, and from this one's earlier sessions. */
  | { kind: 'open' }
  /** Stores all of the entries or none. `turn` is the one that opening gave. */
  | { kind: 'save'; turn: number; entries: StateEntry[] };

export type StateAnswer =
  | { kind: 'opened'; turn: number; entries: StateEntry[] }
  | { kind: 'saved' }
  /** Another has opened it since, or the pipeline was deleted or given another destination. */
  | { kind: 'taken over' }
  /** A save may or may not have happened. */
  | { kind: 'failed'; reason: string };

/** Never rejects. */
export type AskStateStore = (request: StateRequest) => Promise<StateAnswer>;
