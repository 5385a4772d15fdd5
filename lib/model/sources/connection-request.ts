import { z } from 'zod';
import { certificateProblem } from './ca-certificate';
import { SSL_MODES } from './connection';
import { hostProblem, normalizeHost, parseConnectionString } from './connection-string';

const MAX_IDENTIFIER_BYTES = 63;

/** Makes a schema's refinement of a function that says what is wrong with a text, if anything. */
export function refuseWith(problemOf: (text: string) => string | undefined): Parameters<z.ZodString['superRefine']>[0] {
  return (text, context) => {
    const message = problemOf(text);
    if (message) context.addIssue({ code: 'custom', message });
  };
}

export function identifier(what: string): z.ZodString {
  return z
    .string()
    .trim()
    .min(1, `Enter the ${what}.`)
    .refine((text) => new TextEncoder().encode(text).length <= MAX_IDENTIFIER_BYTES, 'Use at most 63 bytes.');
}

export const connectionStringSchema = z.string().superRefine((text, context) => {
  // Whether there is a certificate to stand for a file that the string names is seen later, with the stored one.
  const parsed = parseConnectionString(text, { hasCaCertificate: true });
  if (!parsed.ok) context.addIssue({ code: 'custom', message: parsed.message });
});

export const caCertificateSchema = z
  .string()
  .trim()
  .max(500_000, 'Paste at most 500,000 characters.')
  .superRefine(refuseWith(certificateProblem));

const PORT_MESSAGE = 'The port must be a number from 1 to 65535.';

export const connectionFieldsSchema = z.strictObject({
  host: z.string().max(255).overwrite(normalizeHost).superRefine(refuseWith(hostProblem)),
  port: z.int(PORT_MESSAGE).min(1, PORT_MESSAGE).max(65_535, PORT_MESSAGE).optional(),
  database: identifier('database'),
  user: z.string().trim().min(1, 'Enter the user.').max(255),
  password: z.string().max(4096).optional(),
  sslMode: z.enum(SSL_MODES).optional(),
  caCertificate: caCertificateSchema.optional(),
});

export const connectionShape = {
  connectionString: connectionStringSchema.optional(),
  connection: connectionFieldsSchema.optional(),
  /** Beside either form, or alone in an edit. An empty one removes the stored one. */
  caCertificate: caCertificateSchema.optional(),
};
export type ConnectionRequest = z.infer<z.ZodObject<typeof connectionShape>>;

export function atMostOneForm({ connectionString, connection }: ConnectionRequest): boolean {
  return connectionString === undefined || connection === undefined;
}

export function exactlyOneForm({ connectionString, connection }: ConnectionRequest): boolean {
  return (connectionString === undefined) !== (connection === undefined);
}

export const ONE_FORM = { path: ['connectionString'], message: 'Give either connectionString or connection.' };
