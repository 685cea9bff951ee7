// Builds each tutor/**/NAME.entry.ts into NAME.bundle.js, and each NAME.entry.css into
// NAME.bundle.css. Bundles are committed, so installing the package needs no Node.js.
// With --check, it writes nothing and fails if a bundle is missing, stale or has no entry point.

import {existsSync, globSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {build, type Plugin} from 'esbuild';

const cssAsText: Plugin = {
  name: 'css-as-text',
  setup({onLoad}) {
    onLoad({filter: /\.css$/}, async ({path}) => ({
      contents: (await buildBundle(path)).trimEnd(),
      loader: 'text',
    }));
  },
};

async function buildBundle(entryPath: string): Promise<string> {
  const {outputFiles} = await build({
    entryPoints: [entryPath],
    bundle: true,
    minify: true,
    format: 'esm',
    write: false,
    plugins: entryPath.endsWith('.ts') ? [cssAsText] : [],
  });
  return outputFiles.map((file) => file.text).join('');
}

function getBundlePath(entryPath: string): string {
  return entryPath.replace(/\.entry\.ts$/, '.bundle.js').replace(/\.entry\.css$/, '.bundle.css');
}

const expectedBundles = new Map<string, string>();
for (const entryPath of globSync('tutor/**/*.entry.{ts,css}'))
  expectedBundles.set(getBundlePath(entryPath), await buildBundle(entryPath));

for (const path of new Set([
  ...expectedBundles.keys(),
  ...globSync('tutor/**/*.bundle.{js,css}'),
])) {
  const expected = expectedBundles.get(path);
  if (existsSync(path) && readFileSync(path, 'utf8') === expected) continue;
  if (process.argv.includes('--check')) {
    console.error(`${path} does not match its source. Run "npm run build" and commit the result.`);
    process.exitCode = 1;
  } else if (expected === undefined) rmSync(path);
  else writeFileSync(path, expected);
}
