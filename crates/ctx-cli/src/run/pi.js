// An extension for pi. `ctxpress run` puts `setup` ahead of it.
export default function (pi) {
  if (setup.server) pi.registerMcpServer(setup.name, { ...setup.server, exposure: "direct" });

  // Only now are the user's own base URLs known. A provider is redirected only if all its models
  // use one URL that the proxy serves, so that no key reaches a server that it was not meant for.
  pi.on("session_start", (_event, context) => {
    const urls = new Map();
    for (const { provider, baseUrl } of context.modelRegistry.getAll()) {
      urls.set(provider, (urls.get(provider) ?? new Set()).add(baseUrl?.replace(/\/+$/, "")));
    }
    for (const [provider, [url, ...others]] of urls) {
      const baseUrl = setup.redirects[url];
      if (baseUrl && others.length === 0) pi.registerProvider(provider, { baseUrl });
    }
  });
}
