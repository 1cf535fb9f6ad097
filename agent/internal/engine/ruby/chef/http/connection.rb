# frozen_string_literal: true

class Chef
  class HTTP
    # One request to one server, through the proxy and with the certificates that downloads use.
    class Connection
      SILENCE_SECONDS = 300

      def initialize(uri)
        @uri = uri
        @settings = Muster::Web.properties({})
      end

      # The block, if there is one, reads the body of a successful answer.
      def exchange(verb, headers, body)
        request = Net::HTTPGenericRequest.new(verb, !body.nil?, verb != 'HEAD', @uri.request_uri, headers)
        request.basic_auth(*credentials(@uri)) if @uri.user
        client.request(request, body) { |answer| yield answer if block_given? && answer.is_a?(Net::HTTPSuccess) }
      end

      private

      def client
        http = Net::HTTP.new(@uri.hostname, @uri.port, *proxy_arguments)
        http.read_timeout = @settings[:rest_timeout].nonzero? || SILENCE_SECONDS
        secure(http, @settings[:trust]) if @uri.scheme == 'https'
        http
      end

      def secure(http, trust)
        http.use_ssl = true
        http.verify_mode = trust[:unverified] ? OpenSSL::SSL::VERIFY_NONE : OpenSSL::SSL::VERIFY_PEER
        http.cert_store = authorities(trust[:authorities] + trust[:optional_authorities].select { |path| File.exist?(path) })
        return unless trust[:client_cert]

        http.cert = OpenSSL::X509::Certificate.new(File.read(trust[:client_cert]))
        http.key = OpenSSL::PKey.read(File.read(trust[:client_key] || trust[:client_cert]))
      end

      def authorities(paths)
        files = paths.flat_map { |path| File.directory?(path) ? Dir.glob("#{Chef::Util::PathHelper.escape_glob(path)}/*.{crt,pem}") : path }
        files.each_with_object(OpenSSL::X509::Store.new.tap(&:set_default_paths)) { |file, store| store.add_file(file) }
      end

      # A single nil means no proxy. Without it, Net::HTTP would read the environment by rules of its own.
      def proxy_arguments
        address, user, password = @settings[:"#{@uri.scheme}_proxy"].values_at(:url, :user, :password)
        return [nil] if address.empty? || exempt?

        proxy = URI(address.include?('://') ? address : "http://#{address}")
        [proxy.hostname, proxy.port, *(proxy.user ? credentials(proxy) : ([user, password] unless user.empty?))]
      end

      def exempt?
        patterns = @settings[:no_proxy].scan(/[^\s,]+/).flat_map { |name| ["*#{name}", "*#{name}:#{@uri.port}"] }
        patterns.any? { |pattern| File.fnmatch?(pattern, "#{@uri.hostname}:#{@uri.port}") }
      end

      def credentials(uri)
        [uri.user, uri.password].map { |text| URI::RFC2396_Parser.new.unescape(text.to_s) }
      end
    end
  end
end
