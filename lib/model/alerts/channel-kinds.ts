// Each kind of channel is declared here once. The form, the API's checks and what is stored encrypted follow from it,
// and the compiler asks `lib/control/alerts/send-alert.ts` for a way to send to each.
import { z } from 'zod';
import { signingSecretSchema, urlSchema } from '../api/outbound';
import { unquote } from '../pasted-text';

export const CHANNEL_TYPES = ['slack', 'email', 'pagerduty', 'webhook'] as const;
export type ChannelType = (typeof CHANNEL_TYPES)[number];

export const SMTP_PORTS = { starttls: 587, tls: 465, none: 25 };
const MOST_RECIPIENTS = 50;
const PORT_MESSAGE = 'Enter a port from 1 to 65535.';

/** The addresses in a list as mail programs copy it, such as `"Doe, Jo" <jo@example.com>; ops@example.com`. */
function readAddresses(text: string): string[] {
  return (unquote(text).match(/(?:"[^"]*"|[^,;\n])+/g) ?? [])
    .flatMap((entry) => /^[^<]*<([^<>]*)>\s*$/.exec(entry)?.[1] ?? entry.split(/\s+/))
    .map((address) => unquote(address).replace(/^mailto:/i, ''))
    .filter(Boolean);
}

const isAddress = (text: string): boolean => text.length <= 254 && z.regexes.html5Email.test(text);
const addressesText = z.string().max(4096);

/** The fields of all kinds. */
export const channelFieldsSchema = z.strictObject({
  url: urlSchema,
  signingSecret: signingSecretSchema.optional(),
  host: z
    .string()
    .max(255)
    .overwrite((text) =>
      unquote(text)
        .toLowerCase()
        .replace(/^\[(.*)\]$/, '$1'),
    )
    .min(1, 'Enter the SMTP server.')
    .refine(
      (host) => /^[\w.-]+$/.test(host) || z.ipv6().safeParse(host).success,
      'Enter the host alone, such as smtp.example.com. The port has a field of its own.',
    ),
  port: z
    .int(PORT_MESSAGE)
    .min(1, PORT_MESSAGE)
    .max(65_535, PORT_MESSAGE)
    .nullable()
    .describe('Null for the usual one: 587 with `starttls`, 465 with `tls`, and 25 with `none`.'),
  security: z.enum(['starttls', 'tls', 'none']),
  user: z
    .string()
    .max(255)
    .overwrite(unquote)
    .refine((user) => !/\p{Cc}/u.test(user), 'A user is one line of text.')
    .describe('Empty for a server that needs no sign-in.'),
  password: z.string().max(4096),
  from: addressesText
    .overwrite((text) => readAddresses(text).join(', '))
    .refine(isAddress, 'Enter one e-mail address.'),
  to: z
    .union([addressesText, addressesText.array().max(MOST_RECIPIENTS)])
    .transform((given) => [...new Set([given].flat().flatMap(readAddresses))])
    .superRefine((addresses, context) => {
      const wrong = addresses.find((address) => !isAddress(address));
      if (wrong) context.addIssue(`"${wrong}" is not an e-mail address.`);
      else if (addresses.length === 0) context.addIssue('Enter at least one e-mail address.');
      else if (addresses.length > MOST_RECIPIENTS) context.addIssue(`Enter at most ${MOST_RECIPIENTS} addresses.`);
    }),
  routingKey: z
    .string()
    .overwrite(unquote)
    .regex(/^[a-zA-Z\d]{32}$/, 'An integration key of the Events API v2 has 32 letters and digits.'),
  endpoint: urlSchema.regex(
    /^[^@?#]*\/enqueue$/,
    'Enter a URL that ends in /enqueue and holds no credentials, such as https://events.eu.pagerduty.com/v2/enqueue.',
  ),
});
export type ChannelFields = z.output<typeof channelFieldsSchema>;
export type FieldName = keyof ChannelFields;

export interface FieldForm {
  label: string;
  help?: string;
  placeholder?: string;
  options?: { value: string; label: string }[];
  /** It shares a line of the form. */
  isShort?: boolean;
}

export interface Problem {
  field: string;
  message: string;
}

export interface ChannelKind<Name extends FieldName = FieldName> {
  label: string;
  description: string;
  schema: z.ZodObject;
  /** In the order of the form. */
  fields: Partial<Record<Name, FieldForm>>;
  /** For the fields that may be left out. */
  defaults: Partial<Pick<ChannelFields, Name>>;
  /** The field that is stored encrypted, and never given out. */
  secret: Name & ('url' | 'password' | 'routingKey');
  /** The stored secret is kept only while these stay the same, or an edit could send it to another server. */
  keptFor: Name[];
  /** The field that says where to connect. */
  address: Name & ('url' | 'host' | 'endpoint');
  findProblem?: (fields: Pick<ChannelFields, Name>) => Problem | undefined;
}

function declare<Name extends FieldName>(
  kind: Omit<ChannelKind<NoInfer<Name>>, 'schema' | 'fields'> & { fields: Record<Name, FieldForm> },
): ChannelKind<Name> {
  const shape = Object.keys(kind.fields).map((name) => [name, channelFieldsSchema.shape[name as Name]] as const);
  return { ...kind, schema: z.strictObject(Object.fromEntries(shape)) };
}

const KINDS = {
  slack: declare({
    label: 'Slack',
    description: 'A message in a channel, through an incoming webhook.',
    fields: { url: { label: 'URL', placeholder: 'https://hooks.slack.com/services/…' } },
    defaults: {},
    secret: 'url',
    keptFor: [],
    address: 'url',
  }),
  email: declare({
    label: 'E-mail',
    description: 'A plain-text message, through your SMTP server.',
    fields: {
      to: { label: 'To', placeholder: 'oncall@example.com, data@example.com' },
      from: { label: 'From', placeholder: 'tailrace@example.com', isShort: true },
      host: { label: 'SMTP server', placeholder: 'smtp.example.com', isShort: true },
      security: {
        label: 'Encryption',
        options: [
          { value: 'starttls', label: 'STARTTLS, required' },
          { value: 'tls', label: 'TLS from the start' },
          { value: 'none', label: 'None, without sign-in' },
        ],
        isShort: true,
      },
      port: { label: 'Port', placeholder: '587, or 465 for TLS', isShort: true },
      user: { label: 'User', isShort: true },
      password: { label: 'Password', isShort: true },
    },
    defaults: { security: 'starttls', port: null, user: '', password: '' },
    secret: 'password',
    keptFor: ['host', 'port', 'user'],
    address: 'host',
    findProblem({ security, user, password }) {
      if (user && security === 'none')
        return { field: 'security', message: 'A password is never sent in clear. Encrypt, or leave out the user.' };
      if (user && !password) return { field: 'password', message: "Enter this user's password." };
      return password && !user ? { field: 'user', message: 'Enter the user whose password this is.' } : undefined;
    },
  }),
  pagerduty: declare({
    label: 'PagerDuty',
    description: 'An incident that opens and resolves with the alert.',
    fields: {
      routingKey: { label: 'Integration key', placeholder: 'Of an Events API v2 integration' },
      endpoint: { label: 'Endpoint', help: 'An account in the EU uses events.eu.pagerduty.com.' },
    },
    defaults: { endpoint: 'https://events.pagerduty.com/v2/enqueue' },
    secret: 'routingKey',
    keptFor: ['endpoint'],
    address: 'endpoint',
  }),
  webhook: declare({
    label: 'Webhook',
    description: 'Signed JSON, posted to a service of your own.',
    fields: {
      url: { label: 'URL', placeholder: 'https://…' },
      signingSecret: { label: 'Signing secret', placeholder: 'whsec_…', help: 'Leave it blank to have one made.' },
    },
    defaults: {},
    secret: 'url',
    keptFor: [],
    address: 'url',
    findProblem: ({ url }) =>
      url.toLowerCase().startsWith('https://hooks.slack.com/services/')
        ? { field: 'type', message: 'This is a Slack URL, and Slack accepts only its own format. Choose Slack.' }
        : undefined,
  }),
};

export const CHANNEL_KINDS: Record<ChannelType, ChannelKind> = KINDS;

export type FieldsOf<Type extends ChannelType> = Pick<ChannelFields, keyof (typeof KINDS)[Type]['fields'] & FieldName>;

export function fieldNames(type: ChannelType): FieldName[] {
  return Object.keys(CHANNEL_KINDS[type].fields) as FieldName[];
}

/** All the fields of a channel of that type: those given, else those stored, else the defaults. */
export function resolveFields(
  type: ChannelType,
  given: Partial<ChannelFields>,
  stored: Partial<ChannelFields> = {},
): { fields: Partial<ChannelFields> } | { problem: Problem } {
  const { label, defaults, secret, keptFor, findProblem } = CHANNEL_KINDS[type];
  const names = fieldNames(type);
  const foreign = (Object.keys(given) as FieldName[]).find(
    (name) => given[name] !== undefined && !names.includes(name),
  );
  if (foreign) return { problem: { field: foreign, message: `A channel of the type ${label} has no such field.` } };
  const isMoved = keptFor.some((name) => given[name] !== undefined && given[name] !== stored[name]);
  const kept = isMoved ? { ...stored, [secret]: undefined } : stored;
  const fields: Partial<ChannelFields> = Object.fromEntries(
    names.map((name) => [name, [given[name], kept[name], defaults[name]].find((value) => value !== undefined)]),
  );
  const missing = names.find((name) => fields[name] === undefined && name !== 'signingSecret');
  const problem = missing ? { field: missing, message: 'This is required.' } : findProblem?.(fields as ChannelFields);
  if (problem?.field === secret && isMoved && stored[secret])
    return { problem: { field: secret, message: 'Enter it again, as the server or the user has changed.' } };
  return problem ? { problem } : { fields };
}
