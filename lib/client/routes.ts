// The types of a call to the API, worked out from the route that answers it.
import type { z } from 'zod';

/** The exports of each route file, by its path below `/api`. `app/api/routes.ts` fills this in. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Routes {}

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** The paths that accept a method. */
export type Path<M extends Method> = { [P in keyof Routes]: M extends keyof Routes[P] ? P : never }[keyof Routes];

type Part<M extends Method, P extends keyof Routes, Name extends string> =
  Routes[P] extends Record<M, { types?: Record<Name, infer Type> }> ? Type : never;

export type Answer<M extends Method, P extends keyof Routes> = Part<M, P, 'answer'>;

/** One string for each name in brackets. */
type Params<P> = P extends `${string}[${string}]${infer Rest}` ? [string, ...Params<Rest>] : [];

/** `false` is left out of a URL, so a flag that has a default is given as text. */
type SearchValue<Parsed> = [Parsed] extends [boolean] ? `${boolean}` : Parsed | null;

/** A URL is all text, so the schema's input says only which names are required. Its output has the useful types. */
type Search<Sent, Parsed> = { [Name in keyof Sent]: SearchValue<Parsed[Name & keyof Parsed]> };

type SearchArgs<Schema> = Schema extends z.ZodType
  ? Partial<z.input<Schema>> extends z.input<Schema>
    ? [search?: Search<z.input<Schema>, z.output<Schema>>]
    : [search: Search<z.input<Schema>, z.output<Schema>>]
  : [];

type BodyArgs<Schema> = Schema extends z.ZodType ? [body: z.input<Schema>] : [];

/** The parameters in the path, in order, and then the query string or the body if the route takes one. */
export type ReadArgs<P extends keyof Routes> = [...Params<P>, ...SearchArgs<Part<'GET', P, 'query'>>];
export type SendArgs<M extends Method, P extends keyof Routes> = [...Params<P>, ...BodyArgs<Part<M, P, 'body'>>];
