import { connect } from "node:net";
import { join } from "node:path";
import { CACHE } from "../../scripts/environment/cache.ts";
import type { ScriptedModel } from "../../scripts/scripted-model.ts";
import { contentHash } from "../../src/support/hash.ts";
import { lock } from "../../src/support/lock.ts";
import { certificate, tcpServer, webServer } from "../proxy/fixture.ts";
import { SingleUseIssuer } from "./issuer.ts";

/** One list for all tests, so that they share a certificate and an image. */
export const HOSTS =
  `api.anthropic.com gateway.test api.openai.com generativelanguage.googleapis.com openrouter.ai opencode.ai
  team.openai.azure.com team.services.ai.azure.com bedrock-runtime.eu-west-3.amazonaws.com
  bedrock-mantle.eu-west-3.api.aws ai-gateway.vercel.sh aiplatform.eu.rep.googleapis.com oauth2.googleapis.com
  api.business.githubcopilot.com copilot-api.team.test chatgpt.com auth.openai.com`.split(/\s+/);
const FORTNIGHT_MS = 14 * 24 * 3600_000;
const KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key", "api-key"];

/**
 * Plays hosted providers: a web proxy for the user, which leads every host to one server on loopback.
 * `model` answers there. What it cannot answer gets the error "Heard you".
 */
export async function hostedProviders(hosts: string[], model: ScriptedModel) {
  const { path, tls } = await lastingCertificate(hosts);
  const heard: string[] = [];
  const issuer = new SingleUseIssuer();
  const server = webServer(async (request) => {
    const { method, headers } = request;
    const { host, pathname, search } = new URL(request.url);
    if (host === "auth.openai.com") return issuer.renew(request);
    if (host === "chatgpt.com" && !issuer.accepts(request)) return new Response("Signed out", { status: 401 });
    if (method !== "POST") return new Response("", { status: 404 });
    if (host === "oauth2.googleapis.com") return Response.json({ access_token: "google-token", expires_in: 3600 });
    // A signature differs from one request to the next.
    const keys = KEY_HEADERS.flatMap((name) => (headers.has(name) ? `${name}: ${headers.get(name)}` : []));
    heard.push(`${method} ${host}${pathname}${search} ${keys.join(" ").replace(/(Credential=\w+).*/, "$1")}`);
    const reply = await fetch(new URL(pathname, model.url), { method, headers, body: await request.bytes() });
    if (reply.headers.get("content-type") === "text/event-stream") return reply;
    return Response.json({ message: "Heard you", error: { message: "Heard you" } }, { status: 400 });
  }, tls);
  const proxy = await tcpServer((socket) =>
    socket.once("data", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(server.port, "127.0.0.1").on("error", () => {})).pipe(socket);
    }),
  );
  return {
    /** Of the ChatGPT login. */
    issuer,
    env: { HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`, SSL_CERT_FILE: path, NODE_EXTRA_CA_CERTS: path },
    /** Each kind of request for a reply since the last call: its method, host, path and key. */
    takeRequests: () => [...new Set(heard.splice(0))].sort(),
    [Symbol.dispose]() {
      proxy[Symbol.dispose]();
      server[Symbol.dispose]();
    },
  };
}

/** The host's certificates are part of a sandbox's image, so a new one for each test would cost a build each time. */
async function lastingCertificate(hosts: string[]) {
  const name = `hosted-${contentHash([hosts, Math.floor(Date.now() / FORTNIGHT_MS)])}.pem`;
  const path = join(CACHE, name);
  // Two test files may both find it missing, and the second would replace what the first is serving.
  using _turn = await lock(join(CACHE, "hosted.lock"));
  const file = Bun.file(path);
  if (!(await file.exists())) {
    const { key, cert } = (await certificate(hosts)).tls;
    await Bun.write(path, (await cert.text()) + (await key.text()));
  }
  return { path, tls: { key: Bun.file(path), cert: Bun.file(path) } };
}
