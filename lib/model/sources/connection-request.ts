import { z } from 'zod';
import { certificateProblem } from './ca-certificate';
import { SESSION_TARGETS, SSL_MODES } from './connection';
import { MAX_HOSTS, parseHosts, PORT_MESSAGE, type ParsedHosts } from './connection-hosts';
import { parseConnectionString } from './connection-string';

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

const hostSchema = z.strictObject({
  host: z.string().max(4096),
  port: z.int(PORT_MESSAGE).min(1, PORT_MESSAGE).max(65_535, PORT_MESSAGE).optional(),
});
type HostField = z.infer<typeof hostSchema>;

/** Each `host` may itself be a list. Another host with no port has that of the first. */
export function parseHostFields({
  host,
  port,
  otherHosts = [],
}: HostField & { otherHosts?: HostField[] }): ParsedHosts {
  const all = [{ host, port }, ...otherHosts];
  const ports = all.flatMap((one) => one.host.split(',').map(() => one.port ?? port ?? ''));
  return parseHosts(all.map((one) => one.host).join(), ports.join());
}

export const connectionFieldsSchema = z
  .strictObject({
    ...hostSchema.shape,
    otherHosts: z
      .array(hostSchema)
      .max(MAX_HOSTS, `Name at most ${String(MAX_HOSTS)} hosts.`)
      .optional()
      .describe("The cluster's other servers, any of which may become its primary."),
    targetSessionAttrs: z.enum(SESSION_TARGETS).optional(),
    database: identifier('database'),
    user: z.string().trim().min(1, 'Enter the user.').max(255),
    password: z.string().max(4096).optional(),
    sslMode: z.enum(SSL_MODES).optional(),
    caCertificate: caCertificateSchema.optional(),
    options: z.string().max(8192).optional().describe("libpq's `options`. An empty one removes the stored one."),
    requiresChannelBinding: z.boolean().optional().describe("libpq's `channel_binding=require`."),
  })
  .superRefine((fields, context) => {
    const parsed = parseHostFields(fields);
    // A port field that is out of range has been refused already.
    if (!parsed.ok && parsed.field === 'host')
      context.addIssue({ code: 'custom', path: ['host'], message: parsed.message });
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
