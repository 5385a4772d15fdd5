import { cookies, headers } from 'next/headers';
import { notFound, redirect } from 'next/navigation';
import type { SearchParams } from 'nuqs/server';
import { cache } from 'react';
import { authenticate, type Caller } from '@/lib/control/access/authenticate';
import { appStore, type Store } from '@/lib/control/app-store';
import { ControlError } from '@/lib/control/control-error';
import { whileStoreAnswers } from '@/lib/control/store-outage';
import { safeNextPath, signInUrl } from '@/lib/model/access/sign-in';
import { PAGE_URL_HEADER, sessionCookieName } from './session-cookie';

/** What Next.js gives a page. `Param` is each name in brackets in its path. */
export interface RouteProps<Param extends string = never> {
  params: Promise<Record<Param, string>>;
  searchParams: Promise<SearchParams>;
}

export const currentActor = cache(async (): Promise<Caller | null> => {
  const session = (await cookies()).get(sessionCookieName(await headers()))?.value;
  return whileStoreAnswers(appStore(), authenticate(appStore(), { session }));
});

/** Every signed-in page begins here. A layout cannot do it for them, as pages render alongside it. */
export async function requireAccess(): Promise<{ store: Store; actor: Caller }> {
  const actor = await currentActor();
  if (!actor) redirect(signInUrl(safeNextPath((await headers()).get(PAGE_URL_HEADER))));
  return { store: appStore(), actor };
}

export async function orNotFound<Result>(read: Promise<Result>): Promise<Result> {
  try {
    return await whileStoreAnswers(appStore(), read);
  } catch (error) {
    if (error instanceof ControlError && error.status === 404) notFound();
    throw error;
  }
}
