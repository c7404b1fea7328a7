// The providers that OpenCode knows by name. The user's web proxy is ours, and leads them all to one server on loopback.
import { expect, test } from "bun:test";
import { connect } from "node:net";
import { SandboxUser } from "../helpers/sandbox.ts";
import { MAJORS } from "../helpers/user.ts";
import { certificate, tcpServer, webServer } from "../proxy/fixture.ts";

const PROVIDERS = [
  ["anthropic/claude-sonnet-4-5", "api.anthropic.com", "x-api-key", "real-anthropic"],
  ["openai/gpt-5", "api.openai.com", "authorization", "Bearer real-openai"],
  ["google/gemini-2.5-flash", "generativelanguage.googleapis.com", "x-goog-api-key", "real-google"],
  ["openrouter/openai/gpt-5", "openrouter.ai", "authorization", "Bearer real-openrouter"],
] as const;

test.each(MAJORS)("each hosted provider gets its own key from locked OpenCode %d", async (major) => {
  const { path, tls } = await certificate(PROVIDERS.map(([, host]) => host));
  using server = webServer(() => Response.json({ error: { message: "Heard you" } }, { status: 400 }), tls);
  using proxy = await tcpServer((socket) =>
    socket.once("data", () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(connect(server.port, "127.0.0.1").on("error", () => {})).pipe(socket);
    }),
  );
  await using user = await SandboxUser.start(major);
  Object.assign(user.env, { HTTPS_PROXY: `http://127.0.0.1:${proxy.port}`, SSL_CERT_FILE: path });
  Object.assign(user.env, { ANTHROPIC_API_KEY: "real-anthropic", GOOGLE_GENERATIVE_AI_API_KEY: "real-google" });
  user.writeHome({
    ".config/opencode/opencode.json": { provider: { openrouter: { options: { apiKey: "real-openrouter" } } } },
    ".local/share/opencode/auth.json": { openai: { type: "api", key: "real-openai" } },
  });
  await user.idle("--network=locked");
  for (const [model, host, header, key] of PROVIDERS) {
    expect((await user.patchlab("resume", "--model", model, "-p", "Hello")).stderr).toContain("Heard you");
    const heard = server.requests.splice(0).map(({ headers }) => `${headers.host} ${headers[header]}`);
    expect(new Set(heard)).toEqual(new Set([`${host} ${key}`]));
  }
});
