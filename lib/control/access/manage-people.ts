import type { SsoSettings } from '@/lib/host/sso-settings';
import { TAILRACE } from '@/lib/model/access/actor';
import { personSchema, type Person } from '@/lib/model/access/api';
import { highestRole } from '@/lib/model/access/sso';
import { formatCountOf } from '@/lib/model/format';
import { lockPerson, personId, savePerson, selectPeople } from '@/lib/store/access/people';
import { deleteSessionsOf, deleteSessionsUnderOtherRules, insertSession } from '@/lib/store/access/sessions';
import { sha256 } from '@/lib/store/ids';
import type { Store } from '@/lib/store/store';
import { audited, nothingChanged, recordChange } from '../audit/record-change';
import { found } from '../control-error';
import { toAnswer } from '../to-answer';
import type { BrowserSession } from './authenticate';
import type { Identity } from './provider';

/** A directory can put someone in hundreds of groups. */
const MOST_RECORDED_VALUES = 50;

function hashRules({ issuer, clientId, roles, sessionMinutes }: SsoSettings): string {
  return sha256(JSON.stringify([issuer, clientId, roles, sessionMinutes]));
}

/** Gives a session to someone whom the provider has vouched for, or null if it gives them no role. */
export async function admitPerson(
  store: Store,
  settings: SsoSettings,
  { held, ...identity }: Identity,
): Promise<BrowserSession | null> {
  const { issuer, subject, name, email } = identity;
  const actor = { kind: 'person', id: personId(issuer, subject), name } as const;
  const role = highestRole(settings.roles, held);
  const rulesHash = hashRules(settings);
  return audited(store, { actor, action: role ? 'session.sign_in' : 'session.refuse' }, () =>
    store.transaction(async (tx) => {
      const known = await lockPerson(tx, actor.id);
      // Strangers are not listed: at some providers anybody can make an account.
      if (role ?? known) await savePerson(tx, { ...identity, id: actor.id, role, rulesHash });
      const isChanged = known && (known.role !== role || known.rulesHash !== rulesHash);
      const endedCount = isChanged ? await deleteSessionsOf(tx, actor.id) : 0;
      const outcome = role ? 'Signed in with single sign-on.' : 'Was refused, as the provider gives them no role.';
      // Postgres stores no zero byte or half of a character.
      const claimValues = held.slice(0, MOST_RECORDED_VALUES).map((value) => value.replace(/[\p{Cc}\p{Cs}]/gu, ''));
      await recordChange(tx, {
        summary: endedCount > 0 ? `${outcome} That ended ${formatCountOf(endedCount, 'earlier session')}.` : outcome,
        before: known && { name: known.name, email: known.email, role: known.role, issuer, subject },
        after: { name, email, role, issuer, subject, ...(!role && { claimValues }) },
      });
      if (!role) return null;
      const lifetimeS = settings.sessionMinutes * 60;
      return { actor: { name, role }, secret: await insertSession(tx, actor, lifetimeS), lifetimeS };
    }),
  );
}

export async function listPeople(store: Store, currentId: string): Promise<Person[]> {
  const rows = await selectPeople(store.db);
  return rows.map((row) => toAnswer(personSchema, { ...row, isCurrent: row.id === currentId }));
}

export async function signPersonOut(store: Store, id: string): Promise<void> {
  await store.transaction(async (tx) => {
    const person = found(await lockPerson(tx, id), 'person');
    const sessionCount = await deleteSessionsOf(tx, id);
    if (sessionCount === 0) nothingChanged();
    else
      await recordChange(tx, {
        subject: person,
        summary: 'Signed the person out.',
        before: { sessionCount },
        after: { sessionCount: 0 },
      });
  });
}

/** A person's claims are not kept, so whether other settings would admit them is known only once they sign in again. */
export async function signOutIfRulesChanged(store: Store, settings: SsoSettings | undefined): Promise<void> {
  await audited(store, { actor: TAILRACE, action: 'person.sign_out' }, () =>
    store.transaction(async (tx) => {
      const count = await deleteSessionsUnderOtherRules(tx, settings ? hashRules(settings) : null);
      const summary = `Ended ${formatCountOf(count, 'session')}, as the settings of single sign-on have changed.`;
      if (count > 0) await recordChange(tx, { summary });
    }),
  );
}
