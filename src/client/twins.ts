// What is said when a job is started, or restarted, while another monitor is doing it.

export function describeKeptTwin(id: string): string {
  return `This is running already, as kept monitor ${id}.`;
}

export function describeTwin(id: string): string {
  return `The same command is also still running as monitor ${id}.`;
}
