import { live } from './queries';
import { action } from './request';

export const sessionQuery = live('/v1/session', 5000);
export const signIn = action('POST', '/v1/session');
export const signOut = action('DELETE', '/v1/session');

export const peopleQuery = live('/v1/people', 5000);
export const signPersonOut = action('DELETE', '/v1/people/[id]/sessions');

export const tokensQuery = live('/v1/tokens', 5000);
export const createToken = action('POST', '/v1/tokens');
export const confirmToken = action('POST', '/v1/tokens/[id]/confirm');
export const revokeToken = action('DELETE', '/v1/tokens/[id]');
