# For the engine's own Ruby. Cookbooks are written in Chef's style, and are left out.
AllCops:
  TargetRubyVersion: 2.4
  NewCops: disable
  SuggestExtensions: false
  Include: ['agent/internal/engine/ruby/**/*.rb', 'cli/**/*.rb']
  Exclude: ['.tools/**/*', 'examples/**/*', 'test/**/*', '**/testdata/**/*', '**/node_modules/**/*']

Layout/LineLength:
  Max: 140
Layout/HashAlignment:
  EnforcedColonStyle: [key, table]
Layout/ExtraSpacing:
  Exclude: ['agent/internal/engine/ruby/muster/dialect/*.rb'] # tables

Metrics/AbcSize:
  Max: 35
Metrics/ClassLength:
  Max: 130
Metrics/CyclomaticComplexity:
  Max: 12
Metrics/MethodLength:
  Max: 16
Metrics/PerceivedComplexity:
  Max: 12

# A recipe may exit, or have a syntax error, and the run must still report it.
Lint/RescueException:
  Enabled: false
# Property types are matched as `case` would match them.
Style/CaseEquality:
  Enabled: false
# The log must reach the agent even if a recipe reassigns $stdout.
Style/GlobalStdStream:
  Enabled: false
Style/NumericPredicate:
  Enabled: false
# Chef is reopened in most files, and described in chef.rb.
Style/Documentation:
  AllowedConstants: [Chef, Muster]
