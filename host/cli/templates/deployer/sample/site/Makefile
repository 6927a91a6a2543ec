index.html: Makefile
	printf '<h1>%s</h1>\n' "$$GREETING" >$@

.PHONY: destroy
destroy:
	rm -f index.html
