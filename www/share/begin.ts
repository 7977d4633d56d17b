import { IS_SINGLE_FILE, modules } from '../core/modules';
import { IS_SERVED } from '../core/served';
import { open, openServed } from '../state/session';
import { heldSnapshot } from './html';

async function prepareForOffline(): Promise<void> {
  try {
    await navigator.serviceWorker.register('offline.js');
  } catch {
    // Browsers offer no service worker without HTTPS, and may refuse one. This tab can still do without its host.
    await modules.core.get();
    await modules.rest.get();
  }
}

/** Opens what the page came with, and lets a hosted page work offline. */
export async function begin(): Promise<void> {
  if (IS_SERVED) return openServed();
  if (import.meta.env.PROD && !IS_SINGLE_FILE) prepareForOffline().catch(() => undefined);
  const snapshot = await heldSnapshot();
  if (snapshot) await open(snapshot);
}
