// The ChatGPT login, which OpenCode makes as Codex does.

export const CHATGPT_ISSUER = "https://auth.openai.com";
export const CHATGPT_ORIGIN = "https://chatgpt.com";
export const CHATGPT_URL = `${CHATGPT_ORIGIN}/backend-api/codex`;
export const CHATGPT_TOKEN_URL = `${CHATGPT_ISSUER}/oauth/token`;
export const CHATGPT_CLIENT_ID = "app_EMoamEEZ73f0CkXaXp7hrann";
