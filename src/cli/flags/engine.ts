export const ENGINE_FLAG = {
  type: "string",
  valueHint: "NAME",
  description: "What runs the containers: docker, podman or kubernetes",
} as const;
