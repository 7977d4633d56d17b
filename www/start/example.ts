// The recordings that come with the site.

import { fromFiles } from '../core/inputs';
import type { Inputs } from '../core/protocol';

const URLS = import.meta.glob<string>('../../tests/fixtures/{example,rehearsal}/*', {
  query: '?url',
  import: 'default',
  eager: true,
});

export async function fetchExample(name: 'example' | 'rehearsal' = 'example'): Promise<Inputs> {
  const own = Object.entries(URLS).filter(([path]) => path.includes(`/${name}/`));
  const files = own.map(async ([path, url]) => {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`The example is missing from this site (HTTP ${response.status}).`);
    return new File([await response.blob()], path.slice(path.lastIndexOf('/') + 1));
  });
  return fromFiles(await Promise.all(files));
}
