import { createHash } from 'node:crypto';
import { defineConfig, type Plugin } from 'vite';
import { viteSingleFile } from 'vite-plugin-singlefile';
import { offline } from './offline.config.ts';

const POLICY_PLACE = '<!-- The build puts the Content-Security-Policy here. -->';

function inlineHashes(html: string, tag: string): string {
  const bodies = html.matchAll(new RegExp(`<${tag}[^>]*>([^]*?)</${tag}>`, 'g'));
  return [...bodies].map(([, body = '']) => `'sha256-${createHash('sha256').update(body).digest('base64')}'`).join(' ');
}

/** Allows no other host. Workers start from blob: URLs, which makes them inherit the policy. */
function contentSecurityPolicy(singleFile: boolean): Plugin {
  const policy = (html: string): string =>
    [
      "default-src 'none'",
      `script-src ${singleFile ? inlineHashes(html, 'script') : "'self'"} 'wasm-unsafe-eval'`,
      `style-src ${singleFile ? inlineHashes(html, 'style') : "'self'"}`,
      `connect-src ${singleFile ? 'data:' : "'self'"}`,
      `img-src ${singleFile ? '' : "'self' "}data: blob:`,
      `worker-src ${singleFile ? '' : "'self' "}blob:`,
      `manifest-src ${singleFile ? "'none'" : "'self'"}`,
      "base-uri 'none'",
      "form-action 'none'",
    ].join('; ');
  return {
    name: 'content-security-policy',
    enforce: 'post',
    generateBundle: {
      order: 'post',
      handler(_, bundle) {
        const page = bundle['index.html'];
        if (page?.type !== 'asset') throw new Error('The build made no index.html.');
        const html = String(page.source);
        page.source = html.replace(
          POLICY_PLACE,
          `<meta http-equiv="Content-Security-Policy" content="${policy(html)}" />`,
        );
        if (singleFile) page.fileName = 'stackglass.html';
      },
    },
  };
}

export default defineConfig(({ mode }) => {
  const singleFile = mode === 'single-file';
  return {
    base: './',
    publicDir: false,
    logLevel: 'warn',
    // The splitter's own loader would have each worker fetch and compile the module.
    resolve: { alias: { './__wasm_split.js': '/www/core/lateModules.ts' } },
    assetsInclude: ['**/tests/fixtures/{example,rehearsal}/**'],
    plugins: [singleFile && viteSingleFile(), contentSecurityPolicy(singleFile), !singleFile && offline()],
    build: {
      target: 'es2023',
      emptyOutDir: !singleFile,
      assetsInlineLimit: 0,
      modulePreload: false,
      reportCompressedSize: false,
      rolldownOptions: {
        // Vite would end a name that has no extension with a dot, which some hosts refuse.
        output: {
          assetFileNames: ({ names }) => `assets/[name]-[hash]${names[0]?.includes('.') ? '[extname]' : '.bin'}`,
        },
      },
    },
    worker: {
      // The bindings name the module's URL, but the page hands them the compiled module: keep a second copy out.
      plugins: (): Plugin[] => [
        {
          name: 'no-module-url',
          enforce: 'pre',
          transform: (code) => code.replace(/new URL\('\w+\.wasm', import\.meta\.url\)/, 'undefined'),
        },
      ],
    },
  };
});
