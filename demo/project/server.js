import { createServer } from "node:http";

const server = createServer((_request, response) => response.end("The shop is open.\n"));
server.listen(0, "127.0.0.1", () => console.log(`Local: http://localhost:${server.address().port}/`));
