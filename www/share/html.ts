// A snapshot inside a copy of the page, which opens it when it loads.

import { fromFiles } from '../core/inputs';
import { IS_SINGLE_FILE } from '../core/modules';
import type { Inputs } from '../core/protocol';
import { IS_SERVED } from '../core/served';

/** Its script and style are inline, and its body is drawn by them. */
function ownSource(): string {
  const head = document.head.cloneNode(true) as HTMLHeadElement;
  head.querySelector('title')!.text = 'Stackglass';
  return `<!doctype html><html lang="en">${head.outerHTML}<body><div id="app"></div></body></html>`;
}

async function emptyPage(): Promise<BlobPart> {
  if (IS_SINGLE_FILE && !IS_SERVED) return ownSource();
  const response = await fetch('stackglass.html');
  if (!response.ok) throw new Error(`stackglass.html is missing from this site (HTTP ${response.status}).`);
  return response.blob();
}

function dataUrl(snapshot: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    const tooLarge = new Error('The snapshot is too large for a web page. Save it by itself.');
    // Chromium gives no error, but no text either, if that would be longer than a string may be.
    reader.onload = () => (reader.result ? resolve(reader.result as string) : reject(tooLarge));
    reader.onerror = () => reject(reader.error!);
    reader.readAsDataURL(snapshot);
  });
}

export async function inPage(snapshot: Blob): Promise<Blob> {
  const block = Object.assign(document.createElement('script'), { type: 'text/plain', id: 'snapshot' });
  block.text = await dataUrl(snapshot);
  return new Blob([await emptyPage(), block.outerHTML, '\n'], { type: 'text/html' });
}

/** The snapshot that this copy of the page holds, under the page's own name. */
export async function heldSnapshot(): Promise<Inputs | undefined> {
  const url = document.getElementById('snapshot')?.textContent;
  if (!url) return undefined;
  const name = decodeURIComponent(location.pathname.replace(/.*\//, '')) || 'snapshot';
  const response = await fetch(url).catch(() => Promise.reject(new Error('The snapshot in this file is damaged.')));
  return fromFiles([new File([await response.blob()], name)]);
}
