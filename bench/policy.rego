# The yardstick for the HTTP benchmark. It compares only each node's tools and level.
package gate

levels := {"none": 0, "read_only": 1, "workspace_write": 2, "process_exec": 3, "network_read": 4, "network": 5, "desktop_control": 6}

nodes := input.bundle.workflow.nodes

known_tools := {tool | some node in nodes; some tool in node.capability_policy.tools}

highest := max({levels[node.capability_policy.side_effect_level] | some node in nodes})

updates contains op if {
	some op in input.patch.operations
	op.op == "update_node_policy"
}

inserts contains op if {
	some op in input.patch.operations
	op.op == "insert_node"
}

widening contains {"kind": "tool", "node_id": op.node_id} if {
	some op in updates
	some tool in op.policy.capability_policy.tools
	not tool in nodes[op.node_id].capability_policy.tools
}

widening contains {"kind": "side_effect_level", "node_id": op.node_id} if {
	some op in updates
	levels[op.policy.capability_policy.side_effect_level] > levels[nodes[op.node_id].capability_policy.side_effect_level]
}

widening contains {"kind": "tool", "node_id": op.node_id} if {
	some op in inserts
	some tool in op.node.capability_policy.tools
	not tool in known_tools
}

widening contains {"kind": "side_effect_level", "node_id": op.node_id} if {
	some op in inserts
	levels[op.node.capability_policy.side_effect_level] > highest
}

report := {"valid": count(widening) == 0, "widening": widening}
