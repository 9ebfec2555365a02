// A Mastra agent behind an AG-UI endpoint. The shop's tools come from an MCP server, and a refund needs approval.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { EventType, type RunAgentInput } from "@ag-ui/core";
import { EventEncoder } from "@ag-ui/encoder";
import { MastraAgent } from "@ag-ui/mastra";
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { createTool } from "@mastra/core/tools";
import { LibSQLStore } from "@mastra/libsql";
import { MCPClient } from "@mastra/mcp";
import { Memory } from "@mastra/memory";

const shop = new MCPClient({
  servers: {
    shop: {
      url: new URL(process.env.SHOP_MCP_URL!),
      requireToolApproval: ({ toolName }) => toolName === "refund",
    },
  },
});

const today = createTool({
  id: "today",
  description: "Today's date.",
  execute: async () => new Date().toDateString(),
});

const support = new Agent({
  id: "support",
  name: "Support",
  instructions: "You answer the customers of a shop.",
  model: "openai/gpt-4o",
  tools: { ...(await shop.listTools()), today },
  memory: new Memory(),
});

const mastra = new Mastra({
  agents: { support },
  storage: new LibSQLStore({ id: "runs", url: "file:./mastra.db" }),
});

createServer(async (request, response) => {
  const input = (await json(request)) as RunAgentInput;
  const agent = new MastraAgent({ agent: mastra.getAgent("support"), resourceId: "shop" });
  const encoder = new EventEncoder();
  response.writeHead(200, { "Content-Type": encoder.getContentType() });
  const run = agent.run(input).subscribe({
    next: (event) => response.write(encoder.encode(event)),
    error: (error) => response.end(encoder.encode({ type: EventType.RUN_ERROR, message: String(error) })),
    complete: () => response.end(),
  });
  response.on("close", () => run.unsubscribe());
}).listen(Number(process.env.PORT ?? 8000), "127.0.0.1");
