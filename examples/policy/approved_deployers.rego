# Only the built-in deployers run, and those whose digests are listed here.
package cofferdam.stage

# `cofferdam --json deployer list` shows each one's digest.
approved := set()

deny contains message if {
	not input.deployer.built_in
	not input.deployer.digest in approved
	message := sprintf("%s (%s) is not approved", [input.deployer.name, input.deployer.digest])
}
