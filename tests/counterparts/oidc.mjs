// npm's oidc-provider. Arguments: its port, and the tool's redirect address.
// A login is an address; with "?" before it, the provider does not vouch for it.
import Provider from "oidc-provider";

const [port, back] = process.argv.slice(2);
new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "ml", client_secret: "oidc secret", redirect_uris: [back] }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  pkce: { required: () => true },
  findAccount: (context, id) => ({
    accountId: id,
    claims: () => ({ sub: id, email: id.replace("?", ""), email_verified: !id.startsWith("?") }),
  }),
}).listen(port, "127.0.0.1");
