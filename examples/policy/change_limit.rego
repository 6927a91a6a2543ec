# No plan changes more than a reviewer can take in.
package cofferdam.plan

limit := 20

deny contains message if {
	input.action != "destroy"
	count(input.changes) > limit
	message := sprintf("%d changes are more than the limit of %d", [count(input.changes), limit])
}
