# frozen_string_literal: true

class Chef
  class Provider
    # Generates the locales that are missing, and names them where systemd and PAM look.
    class Locale < Muster::Composite
      WANTED = '/etc/locale.gen'
      KNOWN = '/usr/share/i18n/SUPPORTED'

      def action_update
        caution('lc_all has no effect: set lang or lc_env') if new_resource.lc_all
        settings = new_resource.lc_env.map { |key, value| [key.to_s, value] }.to_h.merge('LANG' => new_resource.lang).compact.sort
        return if settings.empty?

        present = ask!('locale', '-a').b.split.map { |name| plain(name) }
        missing = settings.map(&:last).uniq.reject { |name| present.include?(plain(name)) }
        generate(missing) unless missing.empty?
        put_file('/etc/locale.conf', text_of(settings.map { |pair| pair.join('=') }), manage_symlink_source: true)
        put_settings('/etc/default/locale', settings) if debian?
      end

      private

      # glibc lists en_US.UTF-8 as en_US.utf8.
      def plain(name)
        name.sub(/\.[^@]*/) { |charset| charset.downcase.delete('-') }
      end

      # Debian's locale-gen reads only its file, and Ubuntu's its arguments too. Unless told, it deletes the other locales.
      def generate(names)
        unless which('locale-gen')
          raise Errno::ENOENT, "the locale #{names.first}: install the package #{debian? ? 'locales' : 'glibc-langpack-* for it'} first"
        end

        entries = names.map do |name|
          lines_in(KNOWN).find { |line| plain(line[/\S*/]) == plain(name) } || refuse("there is no locale #{name} in #{KNOWN}")
        end
        put_file(WANTED, text_of(lines_in(WANTED), entries - lines_in(WANTED)))
        run('locale-gen', '--keep-existing', *entries.map { |entry| entry[/\S*/] })
      end
    end
  end
end
