package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster/shared/lifecycle"
	"muster/shared/operator"
	"muster/shared/pattern"
	"muster/shared/protocol"
	"muster/shared/records"
)

// The limits of apps. They keep every run and every reply within AWS's limits.
const (
	maxApps             = 40
	maxEnvironmentBytes = 20 << 10
	maxAppBytes         = 64 << 10
	maxHealthCheckBytes = 4 << 10
)

var (
	// An app's short name is a folder's, and a data bag item's.
	appShortname    = pattern.New(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}$`)
	environmentName = pattern.New(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	domainName      = pattern.New(`^[\pL\pN*_.:-]+$`).UpTo(253)
	revisionName    = pattern.New(`^[^-\pC\s][^\pC\s]*$`).UpTo(255)

	appTypes        = []string{"aws-flow-ruby", "java", "rails", "php", "nodejs", "static", "other"}
	appSourceTypes  = []string{"git", "archive", "s3", "other"}
	dataSourceTypes = []string{protocol.RDSSource, protocol.AnyMysqlSource, protocol.OneMysqlSource}
	appAttributes   = []string{"DocumentRoot", "RailsEnv", "AutoBundleOnDeploy", "AwsFlowRubySettings"}
)

// appSecrets finds an app's secrets, by their names in the stack file.
func appSecrets(app *operator.App) map[string]*string {
	places := map[string]*string{
		"source.password": &app.AppSource.Password, "source.ssh-key": &app.AppSource.SshKey,
		"ssl.private-key": &app.SslConfiguration.PrivateKey,
	}
	for n := range app.Environment {
		if v := &app.Environment[n]; v.Secure {
			places["secure-environment."+v.Key] = &v.Value
		}
	}
	return places
}

// openApp reads a definition, with its secrets in the clear.
func (h Handler) openApp(ctx context.Context, sha string) (operator.App, error) {
	stored, err := h.DB.App(ctx, sha)
	app := stored.Shown
	if err != nil || stored.Sealed == nil {
		return app, err
	}
	plain, err := h.Secrets.Open(ctx, app.StackId, stored.Sealed)
	var secrets map[string]string
	if err == nil {
		err = json.Unmarshal(plain, &secrets)
	}
	if err != nil {
		return app, fmt.Errorf("opening the secrets of the app %s: %w", app.Shortname, err)
	}
	for place, value := range appSecrets(&app) {
		*value = secrets[place]
	}
	return app, nil
}

// sealApp stores a definition, and returns the stack's entry for it.
func (h Handler) sealApp(ctx context.Context, app operator.App) (entry lifecycle.App, err error) {
	app.Environment = slices.Clone(app.Environment)
	secrets := map[string]string{}
	for place, value := range appSecrets(&app) {
		if *value != "" {
			secrets[place], *value = *value, operator.Filtered
		}
	}
	stored := records.App{Shown: app}
	if len(secrets) > 0 {
		plain, _ := json.Marshal(secrets) // strings cannot fail
		if stored.Sealed, err = h.Secrets.Seal(ctx, app.StackId, plain); err != nil {
			return entry, fmt.Errorf("sealing the secrets of the app %s: %w", app.Shortname, err)
		}
	}
	sha, err := h.DB.PutApp(ctx, stored)
	return lifecycle.App{ID: app.AppId, Shortname: app.Shortname, SHA256: sha}, err
}

// blankApp has only what never changes of an app, and the defaults.
func blankApp(of operator.App) operator.App {
	return operator.App{
		AppId: of.AppId, StackId: of.StackId, Shortname: of.Shortname, CreatedAt: of.CreatedAt,
		Name: of.Shortname, Type: "other", AppSource: operator.Source{Type: "other"},
		DataSources: []operator.DataSource{}, Domains: []string{}, Attributes: map[string]string{}, Environment: []operator.EnvironmentVariable{},
	}
}

func given[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

// overlayApp lays a spec over an app and checks the result. A structure that is given replaces the app's whole.
// A secret that reads Filtered is taken from stored.
func (p *problems) overlayApp(app, stored operator.App, spec operator.AppSpec) operator.App {
	app.Name, app.Type = cmp.Or(spec.Name, app.Name), cmp.Or(spec.Type, app.Type)
	app.Description, app.EnableSsl = given(spec.Description, app.Description), given(spec.EnableSsl, app.EnableSsl)
	app.SslConfiguration, app.Rolling = given(spec.SslConfiguration, app.SslConfiguration), given(spec.Rolling, app.Rolling)
	app.AppSource = given(spec.AppSource, app.AppSource)
	app.AppSource.Type = cmp.Or(app.AppSource.Type, "other")
	p.checkCredentials("apps."+app.Shortname+".source", stored.AppSource, app.AppSource)
	// Terraform sends one empty data source in place of none.
	app.DataSources = slices.DeleteFunc(slices.Clone(overlayList(app.DataSources, spec.DataSources)), func(s operator.DataSource) bool {
		return s == operator.DataSource{}
	})
	app.Domains = overlayList(app.Domains, spec.Domains)
	// Empty Attributes clear nothing here. Terraform cannot read an app's attributes back, and so sends them empty.
	app.Attributes = overlayTexts(app.Attributes, spec.Attributes)
	app.Environment = slices.Clone(overlayList(app.Environment, spec.Environment))
	old, places := appSecrets(&stored), appSecrets(&app)
	for _, place := range slices.Sorted(maps.Keys(places)) {
		if *places[place] == operator.Filtered {
			if *places[place] = given(old[place], ""); *places[place] == "" {
				p.add("apps.%s.%s is %s, but no value is stored for it; give the real one", app.Shortname, place, operator.Filtered)
			}
		}
	}
	p.checkApp(app)
	return app
}

// describeSSL trims the certificates, as OpsWorks did and Terraform expects. Recipes get them
// as they were sent, since one that joins them into a file needs the final line breaks.
func describeSSL(ssl operator.SslConfiguration) operator.SslConfiguration {
	ssl.Certificate, ssl.Chain = strings.TrimSpace(ssl.Certificate), strings.TrimSpace(ssl.Chain)
	return ssl
}

// patchSSL changes the fields that were sent. A certificate that comes back as a reply showed it has not changed.
func patchSSL(stored operator.SslConfiguration, sent object) operator.SslConfiguration {
	ssl, shown := patched(stored, sent), describeSSL(stored)
	if ssl.Certificate == shown.Certificate {
		ssl.Certificate = stored.Certificate
	}
	if ssl.Chain == shown.Chain {
		ssl.Chain = stored.Chain
	}
	return ssl
}

func (p *problems) checkApp(app operator.App) {
	if !appShortname.MatchString(app.Shortname) {
		p.add("the app's short name is %.60q; use 1 to 200 letters, digits and _ . -, not starting with . or -", app.Shortname)
		return
	}
	at := "apps." + app.Shortname
	if app.Name != app.Shortname && !displayName.MatchString(app.Name) {
		p.add("%s.name is %.140q; use 1 to 128 printable characters, with no space at either end", at, app.Name)
	}
	p.checkChoice(at+".type", app.Type, appTypes)
	p.checkAppSource(at+".source", app.AppSource)
	for _, domain := range app.Domains {
		if !domainName.MatchString(domain) {
			p.add("%s.domains has %.60q, which is not a domain's name", at, domain)
		}
	}
	if ssl := app.SslConfiguration; app.EnableSsl && (ssl.Certificate == "" || ssl.PrivateKey == "") {
		p.add("%s.ssl is enabled, so it needs a certificate and a private key", at)
	}
	for _, source := range databasesOf(app) {
		p.checkChoice("a type in "+at+".data-sources", source.Type, dataSourceTypes)
		if source.Type != protocol.AnyMysqlSource && source.Arn == "" {
			p.add("%s.data-sources has one of the type %.40q without an ARN; give the database's", at, source.Type)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(app.Attributes)) {
		p.checkChoice("a name in "+at+".attributes", name, appAttributes)
	}
	p.checkEnvironment(at, app.Environment)
	p.rolling(at+".deploy.", lifecycle.Rolling{}, app.Rolling)
	if data, _ := json.Marshal(app); len(data) > maxAppBytes {
		p.add("%s comes to %d KiB; the limit is %d KiB, so move bulky values into custom JSON", at, kib(len(data)), maxAppBytes>>10)
	}
}

// databasesOf leaves out a data source of the type None, which is stored only so that it reads back.
func databasesOf(app operator.App) []operator.DataSource {
	return slices.DeleteFunc(slices.Clone(app.DataSources), func(s operator.DataSource) bool { return s.Type == "None" })
}

func (p *problems) checkChoice(what, value string, choices []string) {
	if !slices.Contains(choices, value) {
		p.add("%s is %.40q, which is not supported; use one of %s", what, value, strings.Join(choices, ", "))
	}
}

// loginInURL finds a password, or a user of HTTP, which is often a token. It works on URLs that do not parse.
var loginInURL = regexp.MustCompile(`(?i)^\s*(https?://|[a-z+]+://[^/@]*:)[^/]*@`)

func (p *problems) checkAppSource(at string, s operator.Source) {
	p.checkChoice(at+".type", s.Type, appSourceTypes)
	if s.Url == "" && s.Type != "other" {
		p.add("%s needs a url", at)
	}
	if loginInURL.MatchString(s.Url) {
		p.add("%s.url has a login in it; give that as the source's username and password, which is kept secret", at)
	}
	if s.Revision != "" && !revisionName.MatchString(s.Revision) {
		p.add("%s.revision is %.60q; give a branch, a tag or a commit", at, s.Revision)
	}
}

func (p *problems) checkEnvironment(at string, environment []operator.EnvironmentVariable) {
	seen, size := map[string]bool{}, 0
	for _, v := range environment {
		switch {
		case !environmentName.MatchString(v.Key):
			p.add("%s.environment has the name %.70q; use up to 64 letters, digits and _, not starting with a digit", at, v.Key)
		case seen[v.Key]:
			p.add("%s.environment has %s twice; remove one", at, v.Key)
		case strings.ContainsRune(v.Value, 0):
			p.add("%s.environment.%s has a NUL character, which no environment can hold", at, v.Key)
		case !v.Secure && v.Value == operator.Filtered:
			p.add("%s.environment.%s is %s; keep it secure, or give its value", at, v.Key, operator.Filtered)
		}
		seen[v.Key], size = true, size+len(v.Key)+len(v.Value)
	}
	if size > maxEnvironmentBytes {
		p.add("Environment: is too large (maximum is 20KB); the names and values of %s.environment have %d bytes", at, size)
	}
}

// rolling lays the settings that are given over others, and checks them.
func (p *problems) rolling(at string, r lifecycle.Rolling, over operator.Rolling) lifecycle.Rolling {
	if over.Batch != "" {
		var err error
		if r.Batch, r.Percent, err = operator.ParseBatch(over.Batch); err != nil {
			p.add("%sbatch %v", at, err)
		}
	}
	if r.MaxFailures = given(over.MaxFailures, r.MaxFailures); r.MaxFailures < 0 {
		p.add("%smax-failures is %d; give 0 or more", at, r.MaxFailures)
	}
	if r.HealthCheck = cmp.Or(over.HealthCheck, r.HealthCheck); len(r.HealthCheck) > maxHealthCheckBytes {
		p.add("%shealth-check has %d bytes; the limit is %d, so put it in a script", at, len(r.HealthCheck), maxHealthCheckBytes)
	}
	r.HealthSeconds = cmp.Or(over.HealthTimeoutSeconds, r.HealthSeconds)
	p.checkSeconds(at+"health-timeout", r.HealthSeconds)
	return r
}
