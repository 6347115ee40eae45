// An OAuth server for test_oauth.py: oidc-provider, with its own login pages, which take any name.

const { Provider } = require("oidc-provider");

const port = Number(process.argv[2]);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  scopes: ["openid", "offline_access", "notes:read", "notes:write"],
  extraTokenClaims: (_, token) => ({ groups: token.accountId === "ana" ? ["editors"] : [] }),
  // For `plugin login`, and for a client with an id of its own. Its tokens expire soon, so that they have to be refreshed.
  clients: [
    {
      client_id: "notedock",
      application_type: "native",
      token_endpoint_auth_method: "none",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: ["http://127.0.0.1/callback"],
    },
  ],
  ttl: { AccessToken: (_, __, client) => (client.clientId === "notedock" ? 4 : 3600) },
  features: {
    registration: { enabled: true },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({ scope: "notes:read notes:write", accessTokenFormat: "jwt" }),
    },
  },
});
provider.listen(port, "127.0.0.1", () => console.log("listening"));
