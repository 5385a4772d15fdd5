import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { generateSigningSecret, signingSecretSchema } from '@/lib/model/api/outbound';
import { signWebhook } from './sign-webhook';

test("the standard's own library accepts a signature, but not for another body or secret", () => {
  const secret = signingSecretSchema.parse(` "${generateSigningSecret()}"\n`);
  const body = JSON.stringify({ name: 'Zoë 🚰' });
  for (const given of [body, Buffer.from(body)]) {
    const { headers } = signWebhook(secret, 'one', given);
    expect(new Webhook(secret).verify(body, headers)).toEqual({ name: 'Zoë 🚰' });
    expect(() => new Webhook(secret).verify('{}', headers)).toThrow('No matching signature');
    expect(() => new Webhook(generateSigningSecret()).verify(body, headers)).toThrow('No matching signature');
  }
});

test.each(['', 'A'.repeat(44), 'whsec_c2hvcnQ=', `whsec_${'A'.repeat(88)}`, `whsec_${'-'.repeat(44)}`])(
  '%j is no signing secret',
  (text) => expect(signingSecretSchema.safeParse(text).success).toBe(false),
);
