import { ROLES, type Role } from './roles';

/** The page that sends a browser to the provider, and the one that the provider sends it back to. */
export const SSO_PATH = '/login/sso';
export const SSO_CALLBACK_PATH = `${SSO_PATH}/callback`;

export interface RoleRules {
  /** The name of a claim, or a path of names joined by dots. */
  claim: string;
  /** The values of that claim which give each role. */
  values: Record<Role, string[]>;
}

/** At some providers anybody can type any address into their profile. Amazon Cognito gives the flag as text. */
function isDoubted(claims: object, key: string): boolean {
  return key === 'email' && 'email_verified' in claims && String(claims.email_verified) === 'false';
}

/** A name may itself hold dots, as `https://example.com/roles` does, so each key that begins the path is tried. */
export function claimValues(claims: unknown, path: string): string[] {
  if (typeof claims !== 'object' || claims === null) return [];
  return Object.entries(claims).flatMap(([key, value]: [string, unknown]) => {
    if (isDoubted(claims, key)) return [];
    if (key === path) return [value].flat().filter((one) => typeof one === 'string');
    return path.startsWith(`${key}.`) ? claimValues(value, path.slice(key.length + 1)) : [];
  });
}

export function highestRole({ values }: RoleRules, held: string[]): Role | null {
  return ROLES.findLast((role) => values[role].some((value) => held.includes(value))) ?? null;
}

/** People often choose their own profile, so it is cut to one short line, without characters that hide or reorder text. */
function shownText(claim: unknown): string | undefined {
  if (typeof claim !== 'string') return undefined;
  const line = claim.replace(/\s+/g, ' ').replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, '');
  return Array.from(line.trim()).slice(0, 100).join('') || undefined;
}

/** For showing only: neither says who a person is. */
export function profileOf(claims: Record<string, unknown>): { name: string; email: string | null } {
  const email = shownText(claimValues(claims, 'email')[0]);
  const name = shownText(claims.name) ?? shownText(claims.preferred_username) ?? email ?? shownText(claims.sub);
  return { name: name ?? 'Unnamed', email: email ?? null };
}
