#!/bin/sh
# Ana's agent wants to refund an order, and two people of finance must allow that.
# Needs holdpoint, curl and jq. It starts a server of its own, in a folder that it then removes.
set -eu
TEAM=$(mktemp -d)
export HOLDPOINT_HOME="$TEAM/home"
mkdir "$HOLDPOINT_HOME" "$TEAM/shop"
cat >"$HOLDPOINT_HOME/config.toml" <<'TOML'
[[approvals]]
match = ["refund_order"]
to = ["finance"]
quorum = 2
TOML

start() {
  : >"$TEAM/log"
  holdpoint serve --port 0 --workspace "$TEAM/shop" >"$TEAM/log" 2>&1 &
  SERVER=$!
  until URL=$(sed -n 's/.*listening on //p' "$TEAM/log" | grep .); do kill -0 $SERVER && sleep 0.1 || exit 1; done
}
stop() { kill $SERVER && wait $SERVER || true; }
trap 'stop; rm -rf "$TEAM"' EXIT
as() { token=$1 route=$2; shift 2; curl -sS -H "Authorization: Bearer $token" "$URL/v1$route" "$@"; }
hire() {
  as "$ADMIN" /people -d "{\"name\": \"$1\", \"groups\": [\"$2\"], \"folders\": [\"$TEAM/shop\"]}" >/dev/null
  as "$ADMIN" /tokens -d "{\"name\": \"laptop\", \"scope\": \"member\", \"person\": \"$1\"}" | jq -r .token
}

start
ADMIN=$(cat "$HOLDPOINT_HOME/token")
ANA=$(hire ana support) BEN=$(hire ben support) FAY=$(hire fay finance) GIL=$(hire gil finance)

# A script stands in for the model. Ana turns off every approval that she can.
SESSION=$(as "$ANA" /sessions -d '{
  "approval_mode": "bypass-approvals", "builtin_tools": [],
  "tools": [{"name": "refund_order", "description": "Refund an order.", "parameters": {"type": "object"}}],
  "script": [{"tool_calls": [{"name": "refund_order", "arguments": {"order": "A17", "usd": 240}}]}, {"text": "Refunded."}]
}' | jq -r .id)
TURN=$(as "$ANA" "/sessions/$SESSION/prompts" -d '{"prompt": "Refund order A17"}' | jq -r .id)
REQUEST=$(as "$FAY" "/inbox?wait=30" | jq -r '.items[0].id')

allow() { as "$1" "/inbox/$REQUEST/resolve" -d '{"decision": "allow"}' | jq -r '.code // .status'; }
echo "Ana: $(allow "$ANA")"
echo "Ben: $(allow "$BEN")"
echo "Fay: $(HOLDPOINT_TOKEN=$FAY holdpoint inbox allow "$REQUEST" --reason "The parcel was lost")"
stop
start
echo "Gil: $(allow "$GIL")"

# The shop's worker takes the call, and a second worker finds nothing to take.
CALL=$(as "$ADMIN" "/calls/claim?wait=30" -d '{"claimant": "first"}' | jq -r .id)
as "$ADMIN" "/sessions/$SESSION/calls/$CALL/result" -d '{"claimant": "first", "result": "sent"}' >/dev/null
echo "Agent: $(as "$ANA" "/sessions/$SESSION/turns/$TURN?wait=30&until=ended" | jq -r .reply)"
echo "Second worker: $(as "$ADMIN" /calls/claim -d '{"claimant": "second"}' -w '%{http_code}')"

as "$ANA" "/sessions/$SESSION" -X DELETE
holdpoint audit --csv --session "$SESSION"
