// Plays a list of calls through one of the TypeScript SDKs, and prints what came back as JSON.
//   node drive.js sdk|client|client-modern CALLS_JSON COMMAND ARGUMENT...
const [flavour, calls, command, ...args] = process.argv.slice(2);
const isFirstSdk = flavour === "sdk";
const { Client } = await import(isFirstSdk ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = await import(
  isFirstSdk ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio"
);

const options = flavour === "client-modern" ? { versionNegotiation: { mode: "auto" } } : {};
const client = new Client({ name: flavour, version: "1" }, options);
const complaints = [];
client.onerror = (error) => complaints.push(String(error));
await client.connect(new StdioClientTransport({ command, args }));

const tools = (await client.listTools()).tools.map((tool) => tool.name);
const results = [];
for (const [name, toolArguments, abortsOnProgress] of JSON.parse(calls)) {
  const abort = new AbortController();
  const request = { name, arguments: toolArguments };
  const callOptions = abortsOnProgress ? { signal: abort.signal, onprogress: () => abort.abort() } : {};
  try {
    const result = await (isFirstSdk ? client.callTool(request, undefined, callOptions) : client.callTool(request, callOptions));
    results.push({ is_error: Boolean(result.isError), body: JSON.parse(result.content[0].text) });
  } catch (error) {
    results.push(abort.signal.aborted ? { aborted: true } : { code: error.code });
  }
}
const version = client.getNegotiatedProtocolVersion?.() ?? null;
console.log(JSON.stringify({ version, instructions: client.getInstructions(), tools, results, complaints }));
await client.close();
