name 'loops'
depends 'parts'
