# Nothing is deleted or replaced in a deployment labelled `environment: production`.
package cofferdam.plan

is_production if input.labels.environment == "production"

deny contains message if {
	is_production
	some change in input.changes
	change.action in {"delete", "replace"}
	change.type != "output"
	message := sprintf("production may not %s %s", [change.action, change.address])
}

deny contains "production may not be destroyed" if {
	is_production
	input.action == "destroy"
}

warn contains "this stage cannot tell what it would delete" if {
	is_production
	input.cannot_tell
}
