/** Programs that run their arguments as a command. */
export const WRAPPERS =
  /^(sudo|doas|env|command|builtin|exec|nice|ionice|nohup|setsid|stdbuf|time|timeout|xargs|watch|find|npx|busybox)$/;

/** Programs that run an argument as a command line. */
export const SHELLS = /^((ba|da|z|k)?sh|eval|trap|su|watch)$/;
